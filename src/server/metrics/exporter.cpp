#include "metrics/exporter.h"

#include <utility>

#include "base/await.h"
#include "base/text.h"
#include "http/response_head.h"
#include "metrics/series.h"

namespace sluice::metrics {
namespace {

// Prometheus signs nothing but its remote writes, so it logs in with a key's id and secret.
auth::Caller identify_scraper(const auth::Gate& gate, const http::Request& request) {
  constexpr std::string_view scheme = "Basic ";
  const std::string_view header = request.header("Authorization").value_or("");
  if (!equal_ignoring_case(header.substr(0, scheme.size()), scheme)) return gate.identify(request);
  const std::string pair = from_base64(header.substr(scheme.size())).value_or("");
  const std::size_t colon = pair.find(':');
  return gate.log_in(pair.substr(0, colon), colon == std::string::npos ? "" : pair.substr(colon + 1), request.peer);
}

http::Response refuse_scrape(int status, std::string_view line, std::string_view header, std::string value) {
  http::Response response = http::plain_response(status, line);
  response.headers.emplace_back(header, std::move(value));
  return response;
}

http::Response exposition(std::string text) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(text)};
}

}  // namespace

Exporter::Exporter(Broker& broker, const auth::Gate& gate, Options options)
    : broker_(broker), gate_(gate), options_(std::move(options)) {}

Task<http::Response> Exporter::handle(http::Request& request) {
  if (request.method != "GET" && request.method != "HEAD")
    co_return refuse_scrape(405, "Use GET.", "Allow", "GET, HEAD");
  try {
    const auth::Caller caller = identify_scraper(gate_, request);
    caller.require_signature();
    if (!broker_.current()) co_await broker_.become_current();
    std::string text = co_await scrape(caller, request.cancellation);
    co_return exposition(std::move(text));
  } catch (const auth::Denial&) {
    co_return refuse_scrape(401, "Give a key's id and secret, by HTTP Basic.", "WWW-Authenticate",
                            R"(Basic realm="Sluice metrics")");
  } catch (const Refusal&) {
    co_return http::plain_response(503, "The server cannot answer just now.");
  }
}

Task<std::string> Exporter::scrape(const auth::Caller& caller, Cancellation& cancellation) {
  std::string text;
  // These figures are of all queues together. Only a grant on * covers the empty name.
  if (caller.may(auth::inspecting, std::string_view())) {
    text = process_series(options_.version);
    if (!options_.data_directory.empty()) {
      Job measure = [&] { text += disk_series(options_.data_directory); };
      co_await run_on(disk_reader_, std::move(measure));
    }
  }
  const std::string of_queues = co_await queue_series(broker_, caller, cancellation);
  co_return text + of_queues;
}

}  // namespace sluice::metrics
