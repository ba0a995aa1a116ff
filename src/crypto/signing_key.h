#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace sluice {

// An RSA-2048 private key. Safe from any thread.
class SigningKey {
 public:
  // Takes about a tenth of a second.
  static SigningKey generate();
  static SigningKey from_pem(std::string_view pem);

  [[nodiscard]] std::string pem() const;

  // A self-signed X.509 certificate in PEM, which lasts for ever.
  [[nodiscard]] std::string certificate(const std::string& common_name) const;

  // PKCS #1 v1.5, so the same text always gives the same bytes. Takes about a millisecond.
  enum class Digest { sha1, sha256 };
  [[nodiscard]] std::string sign(Digest digest, std::string_view text) const;

 private:
  explicit SigningKey(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace sluice
