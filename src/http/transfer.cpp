#include "http/transfer.h"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "base/check.h"

namespace sluice::http {
namespace {

constexpr std::size_t answer_bytes_max = 64 << 10;  // With its headers. Only its status counts.

}  // namespace

Transfer::Transfer(const Libcurl& curl, Post post, const net::AllowedEndpoints& allowed, const std::string& ca_file)
    : curl_(curl), allowed_(allowed), post_(std::move(post)) {
  boost::urls::url url = boost::urls::parse_uri(post_.url).value();
  host_ = url.host_address();
  refused_an_address_ = !allowed.might_allow(host_);
  if (refused_an_address_) return;

  handle_ = curl.easy_init();
  require(handle_ != nullptr);
  const auto set = [this](CURLoption option, auto value) { curl_.easy_setopt(handle_, option, value); };
  if (url.has_userinfo()) {
    if (url.has_password()) url.set_encoded_password(post_.password);
    set(CURLOPT_USERNAME, url.user().c_str());
    set(CURLOPT_PASSWORD, url.password().c_str());
    set(CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
    url.remove_userinfo();  // libcurl then cannot read another host out of the URL than the one that is checked.
  }
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // Otherwise a lookup that hangs would hold up every transfer once it times out.
  set(CURLOPT_TIMEOUT, static_cast<long>(post_timeout.count()));
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  set(CURLOPT_OPENSOCKETDATA, this);
  set(CURLOPT_WRITEFUNCTION, &discard_answer);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_HEADERFUNCTION, &discard_answer);
  set(CURLOPT_HEADERDATA, this);
  if (!ca_file.empty()) {
    set(CURLOPT_CAINFO, ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }

  post_.headers.emplace_back("Expect:");  // Without a value, this stops libcurl from waiting for a 100.
  for (const std::string& header : post_.headers) headers_ = curl.slist_append(headers_, header.c_str());
  set(CURLOPT_HTTPHEADER, headers_);
  set(CURLOPT_POSTFIELDSIZE, static_cast<long>(post_.body.size()));
  set(CURLOPT_POSTFIELDS, post_.body.data());
}

Transfer::~Transfer() {
  curl_.easy_cleanup(handle_);
  curl_.slist_free_all(headers_);
}

Posted Transfer::result(CURLcode code) const {
  long status = 0;
  if (handle_) curl_.easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
  // A 401 may be only the request for credentials, and the call that had them then failed.
  const bool answered = code == CURLE_OK || (status >= 200 && (status != 401 || code == CURLE_WRITE_ERROR));
  if (answered) return {.status = static_cast<int>(status)};
  if (refused_an_address_ && !allowed_an_address_)
    return {.forbidden = true, .error = net::AllowedEndpoints::refusal_of(host_)};
  return {.error = error_.front() != 0 ? error_.data() : curl_.easy_strerror(code)};
}

curl_socket_t Transfer::open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const bool allowed = transfer.allowed_.allow(transfer.host_, address->addr);
  (allowed ? transfer.allowed_an_address_ : transfer.refused_an_address_) = true;
  return allowed ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol) : CURL_SOCKET_BAD;
}

std::size_t Transfer::discard_answer(char* /*bytes*/, std::size_t /*one*/, std::size_t count, void* self) {
  return (static_cast<Transfer*>(self)->answer_bytes_ += count) <= answer_bytes_max ? count : 0;
}

}  // namespace sluice::http
