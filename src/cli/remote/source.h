#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/remote/session.h"

namespace sluice::remote {

struct SourceQueue {
  std::string name;
  std::string url;
  json::object attributes;
  json::object tags;
  std::optional<Refused> tags_refusal;  // Why they could not be read.
};

struct SourceCounts {
  std::int64_t ready = 0;
  std::int64_t in_flight = 0;
  std::int64_t delayed = 0;

  static SourceCounts in(const json::value& attributes);
};

// The SQS or SNS endpoint that a migration reads. Every request goes to that endpoint, whatever host its queues' URLs
// name, and is signed only with the SLUICE_FROM_* variables.
class Source {
 public:
  explicit Source(const std::string& url, std::string_view flag = "--from");

  // Repeats a call that was throttled or got no answer, so it is only for calls that may be made twice.
  json::value call(std::string_view action, const json::object& input);
  json::value call_sns(std::string_view action, const json::object& input);

  std::vector<std::string> list_urls(const std::string& prefix);
  std::optional<std::string> find_url(const std::string& name);
  SourceQueue describe(const std::string& url);
  SourceCounts count(const std::string& url);

  // If so, its counts are exact, and admin() works.
  [[nodiscard]] bool is_sluice();

  // Empty if there is no such answer.
  json::value admin(const std::string& path);

  [[nodiscard]] const Origin& origin() const { return session_.origin(); }

  // How many calls have gone unanswered. Each may have been a receive that leased messages.
  [[nodiscard]] std::uint64_t lost_answers() const { return lost_answers_; }

 private:
  using Api = json::object (Session::*)(std::string_view, const json::object&);
  json::value call_through(Api api, std::string_view action, const json::object& input);

  Session session_;
  std::optional<bool> is_sluice_;
  bool has_answered_ = false;
  std::uint64_t lost_answers_ = 0;
};

// The queue's name, in its URL or its ARN.
std::string queue_name_in(std::string_view address);

}  // namespace sluice::remote
