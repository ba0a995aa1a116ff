#include "catalog/notary.h"

#include "async/await.h"
#include "base/check.h"
#include "base/text.h"
#include "crypto/primitives.h"
#include "model/refusal.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr std::string_view signing_key_record = "sns/signing-key";

std::string certificate_record(std::string_view id) { return "sns/certificate/" + std::string(id); }

std::optional<pb::StoredSigningKey> find_signing_key(const Catalog& catalog) {
  const std::optional<std::string> record = catalog.record(signing_key_record, {});
  if (!record) return std::nullopt;
  pb::StoredSigningKey stored;
  require(stored.ParseFromString(*record));
  return stored;
}

}  // namespace

Task<> Notary::sign(std::vector<Wanted> wanted) {
  const auto is_signed = [](const Wanted& each) {
    return each.body->notification().signature_version() == 0 || !signature_for(*each.body, each.protocol).empty();
  };
  std::erase_if(wanted, is_signed);
  if (wanted.empty()) co_return;
  if (!loaded_) co_await load_key();
  Job sign_all = [&] {
    for (const Wanted& each : wanted) {
      if (is_signed(each)) continue;
      pb::Notification& notification = *each.body->mutable_notification();
      const auto digest = notification.signature_version() == 1 ? SigningKey::Digest::sha1 : SigningKey::Digest::sha256;
      signature_for(*each.body, each.protocol) = key_->sign(digest, text_to_sign(*each.body, each.protocol));
      notification.set_certificate_id(certificate_id_);
    }
  };
  co_await run_on(signers_, std::move(sign_all));
}

Task<> Notary::load_key() {
  const AsyncMutex::Guard alone = co_await loading_.lock();
  if (loaded_) co_return;
  const std::optional<pb::StoredSigningKey> before = find_signing_key(catalog_);
  if (!before) {
    Job generate = [this] { key_ = SigningKey::generate(); };
    co_await run_on(signers_, std::move(generate));
  }
  if (!before || (!before->sealed() && keyring_.enabled())) {
    CatalogEditor store = std::bind_front(&Notary::store_key, this);
    co_await change_catalog_(std::move(store));
  }

  const pb::StoredSigningKey stored = find_signing_key(catalog_).value();
  const std::optional<std::string> pem =
      stored.sealed() ? keyring_.open_secret(stored.private_key(), owner_of_signing_key) : stored.private_key();
  if (!pem) throw Refusal(pb::UNAVAILABLE);
  key_ = SigningKey::from_pem(*pem);
  certificate_id_ = stored.certificate_id();
  loaded_ = true;
}

// Stores the key just made, unless another node has stored its own. Seals either, if encryption is on.
void Notary::store_key(CatalogEdit& edit) const {
  pb::StoredSigningKey stored = find_signing_key(catalog_).value_or(pb::StoredSigningKey());
  if (stored.private_key().empty()) {
    const std::string certificate = key_->certificate("Sluice");
    stored.set_certificate_id(to_hex(md5(certificate)));
    stored.set_private_key(key_->pem());
    edit.put_record(certificate_record(stored.certificate_id()), certificate);
  }
  if (!stored.sealed() && keyring_.enabled()) {
    stored.set_private_key(keyring_.seal_secret(edit, stored.private_key(), owner_of_signing_key));
    stored.set_sealed(true);
  }
  edit.put_record(std::string(signing_key_record), serialize(stored));
}

std::optional<std::string> find_certificate(const Catalog& catalog, std::string_view id) {
  return catalog.record(certificate_record(id), {});
}

}  // namespace sluice
