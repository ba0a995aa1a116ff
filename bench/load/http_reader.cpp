#include "bench/load/http_reader.h"

#include <optional>
#include <stdexcept>

#include <boost/beast/http/basic_parser.hpp>

namespace sluice::bench {
namespace {

// Ten messages of the largest size, escaped.
constexpr std::uint64_t response_bytes_max = 64 << 20;

class ResponseParser final : public boost::beast::http::basic_parser<false> {
 public:
  explicit ResponseParser(HttpResponse& response) : response_(response) {
    response_.body.clear();
    eager(true);
    body_limit(response_bytes_max);
  }

 private:
  using Text = boost::beast::string_view;
  using Error = boost::beast::error_code;

  void on_response_impl(int status, Text, int, Error&) override { response_.status = status; }
  std::size_t on_body_impl(Text body, Error&) override {
    response_.body.append(body.data(), body.size());
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Error& error) override { return on_body_impl(body, error); }

  void on_request_impl(boost::beast::http::verb, Text, Text, int, Error&) override {}
  void on_field_impl(boost::beast::http::field, Text, Text, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpResponse& response_;
};

}  // namespace

struct HttpReader::State {
  HttpResponse response;
  std::optional<ResponseParser> parser;
  std::string unparsed;  // An incomplete header, kept until the rest arrives.
};

HttpReader::HttpReader() : state_(std::make_unique<State>()) {}

HttpReader::~HttpReader() = default;

const HttpResponse* HttpReader::read(std::string_view bytes) {
  auto& [response, parser, unparsed] = *state_;
  if (!parser || parser->is_done()) parser.emplace(response);
  if (!unparsed.empty()) bytes = unparsed.append(bytes);

  boost::beast::error_code error;
  while (!error && !bytes.empty() && !parser->is_done()) {
    bytes.remove_prefix(parser->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error));
  }
  if (error && error != boost::beast::http::error::need_more) {
    throw std::runtime_error("the endpoint's reply is not HTTP: " + error.message());
  }
  unparsed = std::string(bytes);
  if (!parser->is_done()) return nullptr;
  response.keep_alive = parser->keep_alive();
  return &response;
}

}  // namespace sluice::bench
