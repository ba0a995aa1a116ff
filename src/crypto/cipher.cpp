#include "crypto/cipher.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include <openssl/evp.h>

#include "base/check.h"
#include "crypto/primitives.h"

namespace sluice {
namespace {

constexpr std::size_t nonce_bytes = 12;
constexpr std::size_t tag_bytes = 16;

// Each thread increments a counter from a random start, so nonces repeat only if two threads' ranges overlap. That is
// far less likely than with fully random nonces, but a key still has limits: docs/security.md gives them.
void write_next_nonce(char* nonce) {
  thread_local std::array<std::uint64_t, 2> next{secure_random_number(), secure_random_number()};
  ++next[0];
  std::memcpy(nonce, next.data(), nonce_bytes);
}

// One for each thread. It caches the last key, because key expansion costs as much as encrypting a small message.
class Gcm {
 public:
  static Gcm& begin(std::string_view key, std::string_view nonce, bool encrypts) {
    thread_local Gcm gcm;
    require(key.size() == cipher_key_bytes);
    const std::string_view new_key = key == gcm.key_ ? std::string_view() : gcm.key_.assign(key);
    require(EVP_CipherInit_ex2(gcm.context_.get(), nullptr, in(new_key), in(nonce), encrypts ? 1 : 0, nullptr) == 1);
    return gcm;
  }

  // False if the expected tag does not match.
  bool run(std::string_view input, char* output) {
    auto* out = reinterpret_cast<unsigned char*>(output);
    int written = 0;
    require(EVP_CipherUpdate(context_.get(), out, &written, in(input), static_cast<int>(input.size())) == 1);
    return EVP_CipherFinal_ex(context_.get(), out + written, &written) == 1;
  }

  void write_tag(char* tag) {
    require(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag) == 1);
  }

  void expect_tag(const char* tag) {
    require(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, tag_bytes, const_cast<char*>(tag)) == 1);
  }

 private:
  Gcm() { require(EVP_CipherInit_ex2(context_.get(), EVP_aes_256_gcm(), nullptr, nullptr, 1, nullptr) == 1); }

  static const unsigned char* in(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  std::string key_;
};

}  // namespace

std::string seal(std::string_view key, std::string_view plaintext) {
  std::string sealed(nonce_bytes + plaintext.size() + tag_bytes, '\0');
  write_next_nonce(sealed.data());
  Gcm& gcm = Gcm::begin(key, sealed, true);
  require(gcm.run(plaintext, &sealed[nonce_bytes]));
  gcm.write_tag(&sealed[nonce_bytes + plaintext.size()]);
  return sealed;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed) {
  if (sealed.size() < nonce_bytes + tag_bytes) return std::nullopt;
  std::string plaintext(sealed.size() - nonce_bytes - tag_bytes, '\0');
  Gcm& gcm = Gcm::begin(key, sealed, false);
  gcm.expect_tag(&sealed[nonce_bytes + plaintext.size()]);
  if (!gcm.run(sealed.substr(nonce_bytes, plaintext.size()), plaintext.data())) return std::nullopt;
  return plaintext;
}

}  // namespace sluice
