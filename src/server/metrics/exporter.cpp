#include "server/metrics/exporter.h"

#include <utility>

#include "api/aws/errors.h"
#include "api/common/exchange.h"
#include "async/await.h"
#include "base/text.h"
#include "http/query.h"
#include "http/response_head.h"
#include "server/metrics/series.h"

namespace sluice::metrics {
namespace {

http::Response refuse_scrape(int status, std::string_view line, std::string_view header, std::string value) {
  http::Response response = http::plain_response(status, line);
  response.headers.emplace_back(header, std::move(value));
  return response;
}

// Prometheus cannot sign scrapes, so this also accepts HTTP Basic with a key's id and secret.
auth::Caller identify_scraper(const auth::Gate& gate, const http::Request& request) {
  constexpr std::string_view scheme = "Basic ";
  const std::string_view header = request.header("Authorization").value_or("");
  if (!equal_ignoring_case(header.substr(0, scheme.size()), scheme)) return gate.identify(request);
  const std::string pair = from_base64(header.substr(scheme.size())).value_or("");
  const std::size_t colon = pair.find(':');
  return gate.log_in(pair.substr(0, colon), colon == std::string::npos ? "" : pair.substr(colon + 1), request.peer);
}

std::string queue_prefix_of(const http::Request& request) {
  for (const auto& [name, value] : http::split_query(request.query)) {
    if (name == "prefix") return http::decode_query_text(value).value_or(std::string(value));
  }
  return {};
}

class ScrapeExchange : public api::Exchange {
 public:
  using Error = aws::Error;

  explicit ScrapeExchange(const Exporter& exporter) : exporter_(exporter) {}

  static std::string_view name() { return "metrics"; }
  static api::Operation route(const http::Request& /*request*/) { return {auth::inspecting}; }

  static auth::Caller identify(const auth::Gate& gate, const http::Request& request) {
    auth::Caller caller = identify_scraper(gate, request);
    caller.require_signature();
    return caller;
  }

  [[nodiscard]] Task<std::string> run(const api::Call& call) const {
    std::string text;
    // These series cover the whole server, so they need a grant on all of *, the only one that matches the empty name.
    if (call.caller.may(call.access, std::string_view())) {
      text = process_series(exporter_.version) + memory_series(call.broker.memory());
      Job measure = [&] { text += disk_series(exporter_.data_directory); };
      if (!exporter_.data_directory.empty()) co_await run_on(exporter_.disk_reader, std::move(measure));
    }
    const std::string prefix = queue_prefix_of(call.request);
    const std::string of_queues = co_await queue_series(call.broker, call.caller, prefix, call.request.cancellation);
    const std::string of_topics = co_await topic_series(call.broker, call.caller, prefix, call.request.cancellation);
    co_return text + of_queues + of_topics;
  }

  static http::Response answer(std::string text) {
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}},
            .body = std::move(text)};
  }

  // Only a scrape's credentials can be wrong, so every client error is reported as 401.
  static http::Response refuse(const Error& error) {
    if (!error.kind().sender_fault())
      return http::plain_response(error.kind().status, "The server cannot answer just now.");
    return refuse_scrape(401, "Give a key's id and secret, by HTTP Basic.", "WWW-Authenticate",
                         R"(Basic realm="Sluice metrics")");
  }

 private:
  const Exporter& exporter_;
};

Task<http::Response> refuse_method() { co_return refuse_scrape(405, "Use GET.", "Allow", "GET, HEAD"); }

}  // namespace

Task<http::Response> handle(const api::Context& context, http::Request& request, const Exporter& exporter) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  return reads ? api::handle<ScrapeExchange>(context, request, exporter) : refuse_method();
}

}  // namespace sluice::metrics
