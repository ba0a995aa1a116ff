#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "cli/remote/session.h"

namespace sluice::remote {

// A request holds this much JSON, or one larger message. That keeps it within import_values_max.
constexpr std::size_t upload_bytes_max = 256 << 10;

// Stores messages, each the JSON text of a PortableMessage, in one queue and in order.
class Uploader {
 public:
  // Throws unless the queue exists and the key may send to it.
  Uploader(Session& session, const std::string& queue);

  // Waits out throttling, and stops at any other refusal, which it returns. After each answer it calls `on_answer`
  // with how many more messages are durable, which may be none.
  std::optional<Refused> store(std::span<const std::string> messages,
                               const std::function<void(std::size_t)>& on_answer);

 private:
  json::value post(std::span<const std::string> messages);

  Session& session_;
  std::string path_;
};

}  // namespace sluice::remote
