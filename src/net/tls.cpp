#include "net/tls.h"

#include <stdexcept>
#include <system_error>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace sluice::net {
namespace {

std::runtime_error unusable(const std::string& path, std::string_view expected) {
  const unsigned long error = ERR_peek_error();
  const char* reason = ERR_reason_error_string(error);
  const std::string cause = ERR_SYSTEM_ERROR(error)
                                ? std::generic_category().message(ERR_GET_REASON(error))
                                : fmt::format("it must be {} ({})", expected, reason ? reason : "it is not");
  ERR_clear_error();
  return std::runtime_error(fmt::format("cannot use {}: {}", path, cause));
}

}  // namespace

Certificate read_certificate(const std::string& chain_path, const std::string& key_path) {
  Certificate certificate(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = certificate.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  // To save memory, idle connections release their buffers and there is no session cache: clients resume by ticket.
  SSL_CTX_set_mode(context,
                   SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(context, chain_path.c_str()) != 1) {
    throw unusable(chain_path, "a chain of certificates in PEM");
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw unusable(key_path, fmt::format("the private key of {}, in PEM and without a password", chain_path));
  }
  return certificate;
}

Certificate client_tls_context() {
  Certificate context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context.get(), 1);
  return context;
}

}  // namespace sluice::net
