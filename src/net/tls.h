#pragma once

#include <memory>
#include <mutex>
#include <string>

struct ssl_ctx_st;

namespace sluice::net {

// A certificate with its private key, ready to serve.
using Certificate = std::shared_ptr<ssl_ctx_st>;

// Both files are PEM. Throws std::runtime_error with one line for the user.
Certificate read_certificate(const std::string& chain_path, const std::string& key_path);

// The TLS context for outgoing connections. It verifies no certificate, so the caller must authenticate the other end
// with Socket::session_secret.
Certificate client_tls_context();

// The certificate that new connections get. Safe from any thread.
class Tls {
 public:
  void use(Certificate certificate) {
    const std::lock_guard lock(mutex_);
    certificate_ = std::move(certificate);
  }

  [[nodiscard]] Certificate certificate() const {
    const std::lock_guard lock(mutex_);
    return certificate_;
  }

 private:
  mutable std::mutex mutex_;
  Certificate certificate_;
};

}  // namespace sluice::net
