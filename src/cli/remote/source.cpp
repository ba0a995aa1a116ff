#include "cli/remote/source.h"

#include <thread>

#include <fmt/format.h>

#include "async/back_off.h"
#include "base/text.h"
#include "cli/remote/commands.h"
#include "model/limits.h"

namespace sluice::remote {
namespace {

constexpr int source_attempts_max = 5;
constexpr std::size_t urls_per_page = 1000;

std::int64_t count_in(const json::value& attributes, std::string_view name) {
  return parse_number<std::int64_t>(text_at(attributes, name)).value_or(0);
}

}  // namespace

SourceCounts SourceCounts::in(const json::value& attributes) {
  return {.ready = count_in(attributes, "ApproximateNumberOfMessages"),
          .in_flight = count_in(attributes, "ApproximateNumberOfMessagesNotVisible"),
          .delayed = count_in(attributes, "ApproximateNumberOfMessagesDelayed")};
}

Source::Source(const std::string& url, std::string_view flag) : session_(source_peer(url, flag)) {}

json::value Source::call(std::string_view action, const json::object& input) {
  return call_through(&Session::sqs, action, input);
}

json::value Source::call_sns(std::string_view action, const json::object& input) {
  return call_through(&Session::sns, action, input);
}

json::value Source::call_through(Api api, std::string_view action, const json::object& input) {
  BackOff back_off;
  for (int attempts = 1;; ++attempts) {
    const auto reason = [&](const std::exception& failure) {
      return fmt::format("{} at the source: {}", action, failure.what());
    };
    try {
      json::value answer = (session_.*api)(action, input);
      has_answered_ = true;
      return answer;
    } catch (const Refused& refused) {
      if (!refused.throttled() || attempts == source_attempts_max) throw Refused(refused.code(), reason(refused));
    } catch (const Unreachable& failure) {
      ++lost_answers_;
      // A first call that fails more likely has a wrong address than bad luck.
      if (!has_answered_ || attempts == source_attempts_max) throw Unreachable(reason(failure));
    }
    std::this_thread::sleep_for(back_off.next());
  }
}

std::vector<std::string> Source::list_urls(const std::string& prefix) {
  // Without MaxResults, SQS gives the first thousand and no token.
  json::object request{{"MaxResults", urls_per_page}};
  if (!prefix.empty()) request["QueueNamePrefix"] = prefix;
  std::vector<std::string> urls;
  for (std::size_t pages = 0; pages <= queues_max && urls.size() <= queues_max; ++pages) {
    const json::value page = call("ListQueues", request);
    for (const json::value& url : list_at(page, "QueueUrls")) urls.emplace_back(url.as_string());
    const std::string token = text_at(page, "NextToken");
    if (token.empty()) return urls;
    request["NextToken"] = token;
  }
  throw std::runtime_error(fmt::format("the source lists more than {} queues; name some of them", queues_max));
}

std::optional<std::string> Source::find_url(const std::string& name) {
  try {
    return text_at(call("GetQueueUrl", {{"QueueName", name}}), "QueueUrl");
  } catch (const Refused& refused) {
    if (!refused.no_such_queue()) throw;
    return std::nullopt;
  }
}

SourceQueue Source::describe(const std::string& url) {
  const json::value answer = call("GetQueueAttributes", {{"QueueUrl", url}, {"AttributeNames", json::array(1, "All")}});
  SourceQueue queue{.name = queue_name_in(url), .url = url, .attributes = texts_at(answer, "Attributes")};
  try {
    queue.tags = texts_at(call("ListQueueTags", {{"QueueUrl", url}}), "Tags");
  } catch (const Refused& refused) {
    if (refused.throttled()) throw;
    queue.tags_refusal = refused;
  }
  return queue;
}

SourceCounts Source::count(const std::string& url) {
  const json::array names{"ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible",
                          "ApproximateNumberOfMessagesDelayed"};
  return SourceCounts::in(
      texts_at(call("GetQueueAttributes", {{"QueueUrl", url}, {"AttributeNames", names}}), "Attributes"));
}

bool Source::is_sluice() {
  if (!is_sluice_)
    is_sluice_ = aws_region_of(origin().host).empty() && admin("server").as_object().contains("administrator");
  return *is_sluice_;
}

json::value Source::admin(const std::string& path) {
  try {
    return session_.admin("GET", path);
  } catch (const std::runtime_error&) {
    return json::object();
  }
}

std::string queue_name_in(std::string_view address) {
  return std::string(address.substr(address.find_last_of("/:") + 1));
}

}  // namespace sluice::remote
