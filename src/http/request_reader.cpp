#include "http/request_reader.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "net/authority.h"

namespace sluice::http {
namespace {

namespace beast_http = boost::beast::http;

// Content-Length is trusted only up to this size, until there is room for the request.
constexpr std::uint64_t reserved_body_bytes_max = 16 << 10;

// A chunked request is taken to be this short until it proves longer.
constexpr std::size_t short_chunked_bytes = 64 << 10;

constexpr std::size_t reserved_head_bytes_max = 2 << 10;
constexpr std::size_t typical_head_pieces = 28;

// The method, the target, then each header's name and value, copied out of the input so that it can be reused.
struct HeadPieces {
  void add(std::string_view piece) {
    text.append(piece);
    ends.push_back(static_cast<std::uint32_t>(text.size()));
  }

  std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends[index - 1];
    return std::string_view(text).substr(begin, ends[index] - begin);
  }

  std::string text;
  std::vector<std::uint32_t> ends;
};

void split_target(Request& request) {
  const std::size_t mark = request.target.find('?');
  request.path = request.target.substr(0, mark);
  request.query = mark == std::string_view::npos ? std::string_view() : request.target.substr(mark + 1);
  // A client that treats us as a proxy sends an absolute URL.
  if (request.path.starts_with("http://") || request.path.starts_with("https://")) {
    const std::size_t slash = request.path.find('/', request.path.find("//") + 2);
    request.path = slash == std::string_view::npos ? "/" : request.path.substr(slash);
  }
}

}  // namespace

class RequestReader::Parser final : public beast_http::basic_parser<true> {
 public:
  Parser(const ServerOptions& options, HeadPieces& head, Request& request)
      : options_(options), head_(head), request_(request) {
    header_limit(options.header_bytes_max);
    body_limit(options.body_bytes_max);
  }

  Progress read(std::string_view& input) {
    while (!got_some() && (input.starts_with('\r') || input.starts_with('\n'))) input.remove_prefix(1);
    if (!got_some() && input.empty()) return Progress::idle;

    // Most request heads arrive in one read. Reserve that much, as growth by doubling wastes memory in long polls.
    if (!got_some()) {
      head_.text.reserve(std::min(input.size(), reserved_head_bytes_max));
      head_.ends.reserve(typical_head_pieces);
    }

    Error error;
    while (!error && !is_done() && !input.empty()) {
      const bool in_head = !is_header_done();
      const std::size_t used = put(boost::asio::buffer(input.data(), input.size()), error);
      input.remove_prefix(used);
      if (in_head) head_bytes_ += used;
      // Beast's header_limit misses a head that arrives in parts, chunk size lines and trailers, so check those here.
      const std::size_t unfinished = error == beast_http::error::need_more ? input.size() : 0;
      if ((in_head ? head_bytes_ : 0) + unfinished > options_.header_bytes_max) error = beast_http::error::header_limit;
    }
    if (error && error != beast_http::error::need_more) {
      error_ = error;
      // Beast refuses a long body before it reports the head. The refusal still depends on the request's Origin.
      if (error == beast_http::error::body_limit && request_.headers.empty()) list_headers();
      return Progress::refused;
    }
    if (is_done()) return Progress::complete;
    return is_header_done() && std::exchange(expects_continue_, false) ? Progress::wants_continue : Progress::partial;
  }

  [[nodiscard]] Persistence persistence() const {
    if (!keep_alive()) return Persistence::close;
    return http_1_0_ ? Persistence::keep_alive : Persistence::implied;
  }

  [[nodiscard]] std::size_t received_bytes() const { return head_bytes_ + request_.body.size(); }

  [[nodiscard]] std::size_t expected_bytes() const {
    if (is_done()) return received_bytes();
    if (!is_header_done()) return options_.header_bytes_max;
    if (!chunked()) return head_bytes_ + content_length().value_or(0);
    return received_bytes() <= short_chunked_bytes ? short_chunked_bytes : head_bytes_ + options_.body_bytes_max;
  }

  void reserve_body() {
    if (is_header_done() && !is_done()) request_.body.reserve(content_length().value_or(0));
  }

  [[nodiscard]] Response refusal() const {
    if (error_ == beast_http::error::header_limit) {
      return plain_response(431, fmt::format("The request's headers exceed {} bytes.", options_.header_bytes_max));
    }
    if (error_ == beast_http::error::body_limit) {
      return plain_response(413, fmt::format("The request's body exceeds {} bytes.", options_.body_bytes_max));
    }
    return plain_response(400, fmt::format("Malformed HTTP request: {}.", fault_ ? fault_ : error_.message()));
  }

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(beast_http::verb, Text method, Text target, int version, Error&) override {
    head_.add(method);
    head_.add(target);
    http_1_0_ = version == 10;
  }

  void on_field_impl(beast_http::field field, Text name, Text value, Error&) override {
    if (is_header_done()) return;  // A trailer.
    head_.add(name);
    head_.add(value);
    if (field == beast_http::field::host) {
      if (std::exchange(has_host_, true)) fault_ = "more than one Host header";
      if (!net::parse_authority(value)) fault_ = "the Host header is not a host with an optional port";
    } else if (field == beast_http::field::transfer_encoding) {
      if (!equal_ignoring_case(value, "chunked")) fault_ = "the only Transfer-Encoding supported is chunked";
    } else if (field == beast_http::field::expect) {
      expects_continue_ = !http_1_0_ && equal_ignoring_case(value, "100-continue");
    }
  }

  void on_header_impl(Error& error) override {
    if (!has_host_ && !http_1_0_) fault_ = "no Host header";
    if (fault_) error = beast_http::error::bad_value;
    request_.method = head_[0];
    request_.target = head_[1];
    split_target(request_);
    list_headers();
  }

  void list_headers() {
    request_.headers.reserve(head_.ends.size() / 2 - 1);
    for (std::size_t i = 2; i < head_.ends.size(); i += 2) request_.headers.push_back({head_[i], head_[i + 1]});
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& length, Error&) override {
    if (length) request_.body.reserve(std::min(*length, reserved_body_bytes_max));
  }

  std::size_t on_body_impl(Text bytes, Error&) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_response_impl(int, Text, int, Error&) override {}
  void on_finish_impl(Error&) override {}

  const ServerOptions& options_;
  HeadPieces& head_;
  Request& request_;
  std::size_t head_bytes_ = 0;
  bool http_1_0_ = false;
  bool has_host_ = false;
  bool expects_continue_ = false;
  const char* fault_ = nullptr;  // What is wrong with a head that Beast accepts.
  Error error_;
};

struct RequestReader::Storage {
  explicit Storage(const ServerOptions& options) : parser(options, head, request) {}

  HeadPieces head;
  Request request;
  Parser parser;
};

RequestReader::RequestReader(const ServerOptions& options) : options_(options) {}

RequestReader::~RequestReader() = default;

RequestReader::Storage& RequestReader::storage() {
  if (!storage_) storage_ = std::make_unique<Storage>(options_);
  return *storage_;
}

RequestReader::Progress RequestReader::read(std::string_view& input) {
  return !storage_ && input.empty() ? Progress::idle : storage().parser.read(input);
}

Request& RequestReader::request() { return storage().request; }

Persistence RequestReader::persistence() const { return storage_->parser.persistence(); }

Response RequestReader::refusal() const { return storage_->parser.refusal(); }

std::size_t RequestReader::received_bytes() const { return storage_->parser.received_bytes(); }

std::size_t RequestReader::expected_bytes() const { return storage_->parser.expected_bytes(); }

void RequestReader::reserve_body() { storage_->parser.reserve_body(); }

std::size_t RequestReader::held_bytes() const {
  if (!storage_) return 0;
  const auto& [head, request, parser] = *storage_;
  return head.text.capacity() + head.ends.capacity() * sizeof(std::uint32_t) +
         request.headers.capacity() * sizeof(Header) + request.body.capacity();
}

void RequestReader::reset() { storage_.reset(); }

}  // namespace sluice::http
