#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace sluice::auth {

class RsaPublicKey {
 public:
  // Throws std::invalid_argument, saying why, unless this is an RSA public key of at least 2048 bits.
  explicit RsaPublicKey(std::string_view pem);

  // In OCI's format: the MD5 of the DER encoding, as colon-separated hex bytes.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  // SHA-256 with PKCS#1 v1.5 padding.
  [[nodiscard]] bool verifies(std::string_view text, std::string_view signature) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
  std::string fingerprint_;
};

struct RsaKeyPair {
  std::string private_pem;
  std::string public_pem;
};

RsaKeyPair generate_rsa_key_pair();

}  // namespace sluice::auth
