#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/oci/operations.h"
#include "async/loop.h"
#include "base/text.h"

namespace sluice::oci {
namespace {

// A receipt works until its message is delivered again, even after its lease has ended.
constexpr pb::Strictness strictness = pb::LATEST_DELIVERY;

json::object describe_removal(const Settled&) { return {}; }

json::object describe_update(const Settled& settled) {
  const Instant visible_at = settled.hidden_until == Instant() ? Loop::current().now() : settled.hidden_until;
  return {{"id", settled.id}, {"visibleAfter", to_rfc3339(visible_at)}};
}

Seconds read_visibility(const Fields& fields) {
  return Seconds{fields.required_number("visibilityInSeconds", call_visibility_range)};
}

std::string read_removal(const Fields& entry) { return std::string(entry.required_text("receipt")); }

VisibilityChange read_update(const Fields& entry) { return {read_removal(entry), read_visibility(entry)}; }

// The entries of a batch call. One that is malformed fails alone, and never reaches the broker.
template <class Entry>
class Batch {
 public:
  Batch(const Fields& body, Entry (*read)(const Fields&)) {
    for (const Fields& fields : body.batch("entries")) {
      std::optional<Error>& error = errors_.emplace_back();
      try {
        well_formed_.push_back(read(fields));
      } catch (const Error& malformed) {
        error = malformed;
      }
    }
  }

  [[nodiscard]] const std::vector<Entry>& well_formed() const { return well_formed_; }

  // `results` has one element for each well-formed entry.
  http::Response respond(const std::vector<Settled>& results, json::object (*describe)(const Settled&)) const {
    json::array entries;
    int client_failures = 0;
    int server_failures = 0;
    auto next = results.begin();
    for (std::optional<Error> error : errors_) {
      if (!error) {
        const Settled& settled = *next++;
        if (settled.outcome == pb::OK) {
          entries.push_back(describe(settled));
          continue;
        }
        error = Error::from(settled.outcome);
      }
      ++(error->status() < 500 ? client_failures : server_failures);
      entries.push_back(json::object{{"errorCode", error->status()}, {"errorMessage", error->what()}});
    }
    return json_response(
        {{"serverFailures", server_failures}, {"clientFailures", client_failures}, {"entries", std::move(entries)}});
  }

 private:
  std::vector<Entry> well_formed_;
  std::vector<std::optional<Error>> errors_;  // One for each entry.
};

const Settled& only_result(const std::vector<Settled>& results) {
  if (results.front().outcome != pb::OK) throw Error::from(results.front().outcome);
  return results.front();
}

}  // namespace

Task<http::Response> delete_message(Call& call) {
  const api::PermittedQueue source = call.source();
  std::vector<std::string> receipts(1, call.path_argument(1));
  const std::vector<Settled> results =
      co_await call.broker().remove(source.queue, std::move(receipts), strictness, source.channels);
  only_result(results);
  co_return http::Response{.status = 204};
}

Task<http::Response> update_message(Call& call) {
  const api::PermittedQueue source = call.source();
  std::vector<VisibilityChange> changes;
  changes.push_back({call.path_argument(1), read_visibility(call.body())});
  const std::vector<Settled> results =
      co_await call.broker().change_visibility(source.queue, std::move(changes), strictness, source.channels);
  co_return json_response(describe_update(only_result(results)));
}

Task<http::Response> delete_messages(Call& call) {
  const api::PermittedQueue source = call.source();
  const Batch batch(call.body(), read_removal);
  const std::vector<Settled> results =
      co_await call.broker().remove(source.queue, batch.well_formed(), strictness, source.channels);
  co_return batch.respond(results, describe_removal);
}

Task<http::Response> update_messages(Call& call) {
  const api::PermittedQueue source = call.source();
  const Batch batch(call.body(), read_update);
  const std::vector<Settled> results =
      co_await call.broker().change_visibility(source.queue, batch.well_formed(), strictness, source.channels);
  co_return batch.respond(results, describe_update);
}

}  // namespace sluice::oci
