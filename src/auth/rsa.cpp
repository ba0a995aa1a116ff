#include "auth/rsa.h"

#include <stdexcept>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include "base/check.h"
#include "crypto/openssl_buffers.h"
#include "crypto/primitives.h"

namespace sluice::auth {
namespace {

constexpr int rsa_bits_min = 2048;

}  // namespace

RsaPublicKey::RsaPublicKey(std::string_view pem) {
  const Bio input = reading(pem);
  const auto no_password = [](char*, int, int, void*) { return -1; };
  key_.reset(PEM_read_bio_PUBKEY(input.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  ERR_clear_error();
  if (!key_ || EVP_PKEY_is_a(key_.get(), "RSA") != 1 || pem.find("PRIVATE KEY") != std::string_view::npos) {
    throw std::invalid_argument("give an RSA public key, from -----BEGIN PUBLIC KEY----- to its last line");
  }
  if (EVP_PKEY_get_bits(key_.get()) < rsa_bits_min) throw std::invalid_argument("give a key of at least 2048 bits");
  const std::string digest = md5(written_by([&](BIO* der) { return i2d_PUBKEY_bio(der, key_.get()); }));
  fingerprint_ = fmt::format("{:02x}", fmt::join(unsigned_bytes(digest), unsigned_bytes(digest) + digest.size(), ":"));
}

bool RsaPublicKey::verifies(std::string_view text, std::string_view signature) const {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1);
  if (EVP_DigestVerify(context.get(), unsigned_bytes(signature), signature.size(), unsigned_bytes(text), text.size()) ==
      1) {
    return true;
  }
  ERR_clear_error();
  return false;
}

RsaKeyPair generate_rsa_key_pair() {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_RSA_gen(rsa_bits_min), EVP_PKEY_free);
  require(key != nullptr);
  const auto write_private = [&](BIO* pem) {
    return PEM_write_bio_PrivateKey(pem, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  };
  return {written_by(write_private), written_by([&](BIO* pem) { return PEM_write_bio_PUBKEY(pem, key.get()); })};
}

}  // namespace sluice::auth
