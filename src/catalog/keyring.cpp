#include "catalog/keyring.h"

#include <mutex>
#include <stdexcept>

#include <fmt/format.h>

#include "base/text.h"
#include "crypto/cipher.h"
#include "crypto/primitives.h"
#include "model/invalid_input.h"
#include "model/refusal.h"
#include "schema/serialize.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::string_view key_record_prefix = "key/";
constexpr std::chrono::days retired_key_life{30};
constexpr Instant before_any_expiry{};

std::string key_record(QueueId owner) { return fmt::format("{}{}", key_record_prefix, owner); }

std::optional<std::string> wrapped_key(const Catalog& catalog, QueueId owner) {
  return catalog.record(key_record(owner), before_any_expiry);
}

QueuePtr key_owner(const Catalog& catalog, QueuePtr queue) {
  while (queue && queue->has_parent()) queue = catalog.find(queue->definition().parent());
  if (!queue) throw Refusal(pb::NO_SUCH_QUEUE);
  return queue;
}

std::runtime_error cannot_unwrap(std::string_view what, const MasterKeys& masters) {
  return std::runtime_error(fmt::format(
      "{} is encrypted, and {}", what,
      masters.empty() ? "needs --master-key-file" : "no key in the master key file is the one that it needs"));
}

std::runtime_error cannot_unwrap(const Queue& queue, const MasterKeys& masters) {
  return cannot_unwrap((queue.is_topic() ? "the topic " : "the queue ") + queue.name(), masters);
}

// Rewraps one queue's key if it belongs under a different master key. Returns whether it did.
bool wrap_anew(CatalogEdit& edit, const pb::Record& record, const MasterKeys& masters, const MasterKeys& wrappers) {
  const std::string_view owner = std::string_view(record.key()).substr(key_record_prefix.size());
  const QueuePtr queue = edit.catalog().find(parse_number<QueueId>(owner).value_or(0));
  const std::optional<std::string> secret = masters.unwrap(record.value());
  if (!secret && queue) throw cannot_unwrap(*queue, masters);
  if (!secret && record.key() == key_record(owner_of_secrets))
    throw cannot_unwrap("each managed key's secret", masters);
  if (!secret && record.key() == key_record(owner_of_signing_key))
    throw cannot_unwrap("the key that signs notifications", masters);
  if (!secret) return false;
  const MasterKey& wanted = wrappers.choose(queue ? queue->settings().master_key() : "");
  if (unseal(wanted.secret, record.value())) return false;
  edit.put_record(record.key(), seal(wanted.secret, *secret), queue ? never : from_millis(record.expires_at()));
  return true;
}

void make_or_wrap_anew(CatalogEdit& edit, QueueId owner, const MasterKeys& masters, const MasterKeys& wrappers) {
  const QueuePtr queue = edit.catalog().find(owner);
  if (!queue) throw Refusal(pb::NO_SUCH_QUEUE);
  if (wrappers.empty()) throw Refusal(pb::UNAVAILABLE);  // Encryption was turned off just now.
  const MasterKey& wanted = wrappers.choose(queue->settings().master_key());
  const std::optional<std::string> wrapped = wrapped_key(edit.catalog(), owner);
  if (wrapped && unseal(wanted.secret, *wrapped)) return;
  const std::optional<std::string> secret = wrapped ? masters.unwrap(*wrapped) : secure_random_bytes(cipher_key_bytes);
  if (secret) edit.put_record(key_record(owner), seal(wanted.secret, *secret));
}

}  // namespace

std::string QueueKey::seal_body(std::string_view body) const {
  pb::Body stored;
  stored.set_key_owner(owner);
  stored.set_sealed(seal(secret, body));
  return serialize(stored);
}

Task<std::size_t> Keyring::adopt(MasterKeys masters) {
  const auto adopted = std::make_shared<const MasterKeys>(std::move(masters));
  std::size_t wrapped = 0;
  CatalogEditor wrap_all = [&](CatalogEdit& edit) { wrapped = wrap_all_anew(edit, adopted); };
  co_await change_catalog_(std::move(wrap_all));
  co_return wrapped;
}

Task<std::size_t> Keyring::share_with(std::optional<Fingerprints> others_keys) {
  std::size_t wrapped = 0;
  CatalogEditor wrap_all = [&](CatalogEdit& edit) {
    others_keys_ = others_keys;
    if (!masters()->empty()) wrapped = wrap_all_anew(edit, masters());
  };
  co_await change_catalog_(std::move(wrap_all));
  co_return wrapped;
}

std::size_t Keyring::wrap_all_anew(CatalogEdit& edit, std::shared_ptr<const MasterKeys> masters) {
  const std::vector<pb::Record> records = edit.catalog().records(key_record_prefix, edit.now());
  MasterKeys wrappers = others_keys_ ? masters->only(*others_keys_) : *masters;
  if (wrappers.empty() && !records.empty())
    wrappers = *masters;  // Once begun, encryption never stops for another node.
  std::size_t wrapped = 0;
  for (const pb::Record& record : records) wrapped += wrap_anew(edit, record, *masters, wrappers) ? 1 : 0;

  // Edits run one at a time, so no key is made under the old masters after this.
  wrappers_ = std::move(wrappers);
  const std::unique_lock lock(mutex_);
  masters_ = std::move(masters);
  enabled_.store(!wrappers_.empty(), std::memory_order_release);
  return wrapped;
}

Task<QueueKeyPtr> Keyring::key_for(QueuePtr queue) {
  const QueuePtr owner = key_owner(catalog_, std::move(queue));
  const std::string& master_key = owner->settings().master_key();
  QueueKeyPtr key = cached(owner->id());
  if (key && key->master_key == master_key) co_return key;

  CatalogEditor ensure = [&](CatalogEdit& edit) { make_or_wrap_anew(edit, owner->id(), *masters(), wrappers_); };
  co_await change_catalog_(std::move(ensure));
  key = load(owner->id(), master_key);
  if (key) co_return key;
  log_error(fmt::format("A send was refused: {}", cannot_unwrap(*owner, *masters()).what()));
  throw Refusal(pb::UNAVAILABLE);
}

bool Keyring::read_body(const std::string& stored, pb::Body& body) {
  if (stored.empty() || !body.ParseFromString(stored)) return false;
  if (body.key_owner() == 0) return true;
  QueueKeyPtr key = cached(body.key_owner());
  if (!key) key = load(body.key_owner(), std::nullopt);
  const std::optional<std::string> opened = key ? unseal(key->secret, body.sealed()) : std::nullopt;
  if (!opened) log_error(fmt::format("A message sealed by the key of queue {} cannot be decrypted", body.key_owner()));
  return opened && body.ParseFromString(*opened);
}

bool Keyring::lacks_master_key_for(const std::string& stored) const {
  pb::Body body;
  if (!body.ParseFromString(stored) || body.key_owner() == 0) return false;
  const std::optional<std::string> wrapped = wrapped_key(catalog_, body.key_owner());
  return wrapped && !masters()->unwrap(*wrapped);
}

std::string Keyring::seal_secret(CatalogEdit& edit, std::string_view secret, QueueId owner) const {
  if (wrappers_.empty()) {
    throw InvalidInput(InvalidInput::parameter_value,
                       "A managed key's secret is sealed under the master key, so every node needs --master-key-file. "
                       "`sluice keygen --master` makes one.");
  }
  const std::optional<std::string> wrapped = wrapped_key(catalog_, owner);
  const std::optional<std::string> key = wrapped ? masters()->unwrap(*wrapped) : secure_random_bytes(cipher_key_bytes);
  if (!key) throw Refusal(pb::UNAVAILABLE);
  if (!wrapped) edit.put_record(key_record(owner), seal(wrappers_.choose("").secret, *key));
  return seal(*key, secret);
}

std::optional<std::string> Keyring::open_secret(std::string_view sealed, QueueId owner) const {
  const std::optional<std::string> key = masters()->unwrap(wrapped_key(catalog_, owner).value_or(""));
  return key ? unseal(*key, sealed) : std::nullopt;
}

std::shared_ptr<const MasterKeys> Keyring::masters() const {
  const std::shared_lock lock(mutex_);
  return masters_;
}

QueueKeyPtr Keyring::cached(QueueId owner) const {
  const std::shared_lock lock(mutex_);
  const auto found = keys_.find(owner);
  return found == keys_.end() ? nullptr : found->second;
}

QueueKeyPtr Keyring::load(QueueId owner, const std::optional<std::string>& master_key) {
  std::optional<std::string> secret = masters()->unwrap(wrapped_key(catalog_, owner).value_or(""));
  if (!secret) return nullptr;
  const std::unique_lock lock(mutex_);
  if (keys_.size() >= 2 * queues_max) keys_.clear();  // At this size, most belong to deleted queues.
  return keys_[owner] = std::make_shared<const QueueKey>(QueueKey{owner, std::move(*secret), master_key});
}

void retire_queue_key(CatalogEdit& edit, QueueId owner) {
  if (auto wrapped = wrapped_key(edit.catalog(), owner)) {
    edit.put_record(key_record(owner), std::move(*wrapped), edit.now() + retired_key_life);
  }
}

void erase_key_of_secrets(CatalogEdit& edit) { edit.erase_record(key_record(owner_of_secrets)); }

}  // namespace sluice
