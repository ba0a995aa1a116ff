#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "http/client.h"
#include "http/libcurl.h"

namespace sluice::http {

// One POST through libcurl, with every limit on where it may go and what it may bring back.
class Transfer {
 public:
  Transfer(const Libcurl& curl, Post post, const net::AllowedEndpoints& allowed, const std::string& ca_file);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  // Null if it must not start.
  [[nodiscard]] CURL* handle() const { return handle_; }

  [[nodiscard]] Posted result(CURLcode code) const;

 private:
  static curl_socket_t open_socket(void* self, curlsocktype purpose, curl_sockaddr* address);
  static std::size_t discard_answer(char* bytes, std::size_t one, std::size_t count, void* self);

  const Libcurl& curl_;
  const net::AllowedEndpoints& allowed_;
  Post post_;
  std::string host_;
  CURL* handle_ = nullptr;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::size_t answer_bytes_ = 0;
  bool refused_an_address_ = false;
  bool allowed_an_address_ = false;
};

}  // namespace sluice::http
