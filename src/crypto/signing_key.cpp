#include "crypto/signing_key.h"

#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include "crypto/openssl_buffers.h"
#include "crypto/primitives.h"

namespace sluice {

SigningKey::SigningKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) { require(key != nullptr); }

SigningKey SigningKey::generate() { return SigningKey(EVP_RSA_gen(2048)); }

SigningKey SigningKey::from_pem(std::string_view pem) {
  return SigningKey(PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, nullptr, nullptr));
}

std::string SigningKey::pem() const {
  return written_by(
      [this](BIO* out) { return PEM_write_bio_PrivateKey(out, key_.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string SigningKey::certificate(const std::string& common_name) const {
  const std::unique_ptr<X509, decltype(&X509_free)> made(X509_new(), X509_free);
  X509* const x509 = made.get();
  X509_NAME* name = X509_get_subject_name(x509);
  require(X509_set_version(x509, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), secure_random_number() | 1) == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notBefore(x509), "20200101000000Z") == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notAfter(x509), "99991231235959Z") == 1 &&
          X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, unsigned_bytes(common_name), -1, -1, 0) == 1 &&
          X509_set_issuer_name(x509, name) == 1 && X509_set_pubkey(x509, key_.get()) == 1 &&
          X509_sign(x509, key_.get(), EVP_sha256()) > 0);
  return written_by([x509](BIO* out) { return PEM_write_bio_X509(out, x509); });
}

std::string SigningKey::sign(Digest digest, std::string_view text) const {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  auto bytes = static_cast<std::size_t>(EVP_PKEY_get_size(key_.get()));
  std::string signature(bytes, '\0');
  const EVP_MD* hash = digest == Digest::sha1 ? EVP_sha1() : EVP_sha256();
  require(EVP_DigestSignInit(context.get(), nullptr, hash, nullptr, key_.get()) == 1 &&
          EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &bytes,
                         unsigned_bytes(text), text.size()) == 1);
  return signature;
}

}  // namespace sluice
