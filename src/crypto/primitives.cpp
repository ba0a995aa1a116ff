#include "crypto/primitives.h"

#include <memory>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sodium/crypto_shorthash_siphash24.h>

#include "base/check.h"

namespace sluice {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// Algorithms and contexts are cached, because looking one up costs more than hashing a small message.
std::string digest(const EVP_MD* algorithm, std::string_view data) {
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string result(EVP_MD_get_size(algorithm), '\0');
  require(EVP_DigestInit_ex2(context.get(), algorithm, nullptr) == 1);
  require(EVP_DigestUpdate(context.get(), data.data(), data.size()) == 1);
  require(EVP_DigestFinal_ex(context.get(), room_in(result), nullptr) == 1);
  return result;
}

using MacContext = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

MacContext hmac_context(std::string hash) {
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> algorithm(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                                    EVP_MAC_free);
  MacContext context(EVP_MAC_CTX_new(algorithm.get()), EVP_MAC_CTX_free);
  const std::array parameters{OSSL_PARAM_construct_utf8_string("digest", hash.data(), 0), OSSL_PARAM_construct_end()};
  require(EVP_MAC_CTX_set_params(context.get(), parameters.data()) == 1);
  return context;
}

}  // namespace

std::string md5(std::string_view data) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "MD5", nullptr);
  return digest(algorithm, data);
}

std::string sha256(std::string_view data) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return digest(algorithm, data);
}

std::string hmac_sha256(std::string_view key, std::string_view data) {
  constexpr std::size_t sha256_bytes = 32;
  thread_local const MacContext context = hmac_context("SHA256");
  thread_local std::string last_key;
  // Given a null key, EVP_MAC_init reuses the previous one, which saves two blocks of hashing.
  const bool same_key = !key.empty() && key == last_key;
  if (!same_key) last_key = key;
  std::string result(sha256_bytes, '\0');
  std::size_t written = 0;
  require(EVP_MAC_init(context.get(), same_key ? nullptr : bytes_of(last_key), key.size(), nullptr) == 1);
  require(EVP_MAC_update(context.get(), bytes_of(data), data.size()) == 1);
  require(EVP_MAC_final(context.get(), room_in(result), &written, result.size()) == 1);
  return result;
}

// Uses libsodium: for input the size of a receipt, OpenSSL takes three times the instructions, mostly in setup.
SipHash siphash(std::string_view key, std::string_view data) {
  require(key.size() == crypto_shorthash_siphashx24_KEYBYTES);
  SipHash hash;
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(hash.data()), bytes_of(data), data.size(),
                              bytes_of(key));
  return hash;
}

bool equal_secrets(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string secure_random_bytes(std::size_t count) {
  std::string result(count, '\0');
  require(RAND_bytes(room_in(result), static_cast<int>(count)) == 1);
  return result;
}

std::uint64_t secure_random_number() {
  std::uint64_t result = 0;
  require(RAND_bytes(reinterpret_cast<unsigned char*>(&result), sizeof result) == 1);
  return result;
}

}  // namespace sluice
