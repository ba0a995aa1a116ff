#include "cli/remote/uploader.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "model/portable_message.h"

namespace sluice::remote {
namespace {

// A rule allows a second's burst, so a longer pause would waste some of its rate.
constexpr Millis throttled_pause_min{50};
constexpr Millis throttled_pause_max{500};

std::span<const std::string> first_request_of(std::span<const std::string> messages) {
  std::size_t count = 1;
  for (std::size_t bytes = messages[0].size(); count < std::min(messages.size(), import_messages_max); ++count) {
    bytes += messages[count].size();
    if (bytes > upload_bytes_max) break;
  }
  return messages.first(count);
}

}  // namespace

Uploader::Uploader(Session& session, const std::string& queue)
    : session_(session), path_(queue_path(queue, "/messages")) {
  post({});
}

json::value Uploader::post(std::span<const std::string> messages) {
  return session_.admin("POST", path_, {}, fmt::format(R"({{"messages":[{}]}})", fmt::join(messages, ",")));
}

std::optional<Refused> Uploader::store(std::span<const std::string> messages,
                                       const std::function<void(std::size_t)>& on_answer) {
  for (Millis pause = throttled_pause_min; !messages.empty();) {
    const auto request = first_request_of(messages);
    const json::value answer = post(request);
    const auto stored = static_cast<std::size_t>(number_at(answer, "imported"));
    const json::value* refusal = answer.as_object().if_contains("refused");
    if (refusal ? stored >= request.size() : stored != request.size()) {
      throw std::runtime_error("the server's answer does not account for every message");
    }
    messages = messages.subspan(stored);
    on_answer(stored);
    if (!refusal) continue;
    Refused refused(text_at(*refusal, "code"), text_at(*refusal, "message"));
    if (!refused.throttled()) return refused;
    pause = stored == 0 ? std::min(2 * pause, throttled_pause_max) : throttled_pause_min;
    std::this_thread::sleep_for(pause);
  }
  return std::nullopt;
}

}  // namespace sluice::remote
