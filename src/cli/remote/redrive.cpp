#include <algorithm>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

bool is_under_way(const json::value& redrive) {
  return redrive.at("status") == "running" || redrive.at("status") == "cancelling";
}

template <class Wanted>
json::value find_redrive(Session& session, const std::string& path, Wanted wanted) {
  const json::value listing = session.admin("GET", path);
  const json::array& redrives = list_at(listing, "redrives");
  const auto* found = std::ranges::find_if(redrives, wanted);
  if (found == redrives.end()) throw std::runtime_error("the queue is not being redriven");
  return *found;
}

json::value await_end(Session& session, const std::string& path, json::value redrive) {
  const std::string id = text_at(redrive, "id");
  Progress progress;
  for (Millis pause{20}; is_under_way(redrive); pause = std::min(2 * pause, Millis{500})) {
    progress.show("Moved", number_at(redrive, "moved"), number_at(redrive, "toMove"));
    std::this_thread::sleep_for(pause);
    redrive = find_redrive(session, path, [&](const json::value& other) { return text_at(other, "id") == id; });
  }
  return redrive;
}

// Turns a redrive of a subscription into one of its dead-letter queue, back to it.
Arguments for_dead_letters(Session& session, Arguments arguments) {
  arguments.destination = arguments.queue;
  arguments.queue = text_at(describe_subscription(session, arguments.destination), "deadLetterQueue");
  if (!arguments.queue.empty()) return arguments;
  throw std::runtime_error(
      "the subscription has no dead-letter queue. `sluice release` retries its backlog, and --to moves that to a "
      "queue");
}

}  // namespace

void redrive_messages(Session& session, const Arguments& arguments) {
  if (is_subscription_name(arguments.queue) && arguments.destination.empty() && !arguments.cancel)
    return redrive_messages(session, for_dead_letters(session, arguments));
  if (!arguments.message_id.empty()) return redrive_message(session, arguments);
  const std::string path = queue_path(arguments.queue, "/redrives");
  json::value redrive;
  if (arguments.cancel) {
    redrive = session.admin("DELETE", path + "/" + text_at(find_redrive(session, path, is_under_way), "id"));
  } else {
    const std::string pace = arguments.per_second == 0 ? "" : fmt::to_string(arguments.per_second);
    const Query query{{"destination", arguments.destination}, {"perSecond", pace}};
    redrive = session.admin("POST", path, with_selector(arguments.channel, query));
  }
  if (!arguments.detach) redrive = await_end(session, path, std::move(redrive));

  const std::string status = text_at(redrive, "status");
  const std::string line = fmt::format("Moved {} of {} ({})", number_at(redrive, "moved"),
                                       count_of(number_at(redrive, "toMove"), "message"), status);
  arguments.json ? print_json(redrive) : print_line(line);
  if (is_subscription_name(arguments.destination)) note_obstacles(session, arguments.destination);
  if (status == "failed") throw std::runtime_error(text_at(redrive, "failure"));
  if (status == "cancelled" && !arguments.cancel) throw std::runtime_error("someone cancelled the redrive");
}

}  // namespace sluice::remote
