// The commands that act on one message, or release some channels.

#include <stdexcept>

#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

// It searches first, to show progress and to say where else the message may be. A key that may act may also look.
json::value locate_message(Session& session, const Arguments& arguments) {
  json::value found;
  const Query query = with_selector(arguments.channel, {{"id", arguments.message_id}});
  const json::value last = look_through(session, arguments.queue, query, 1,
                                        [&](const json::value& message, std::int64_t /*now*/) { found = message; });
  if (!found.is_null()) return found;
  const bool has_relatives = !list_at(last, "elsewhere").empty();
  throw std::runtime_error(fmt::format(
      "{} holds no message with that id{}{}", arguments.queue, arguments.channel.empty() ? "" : " in that channel",
      has_relatives ? ". `sluice peek --everywhere` looks in its dead letters and consumer groups too" : ""));
}

json::value act_on(Session& session, const Arguments& arguments, const json::value& message, std::string_view method,
                   std::string_view deed) {
  const std::string path = queue_path(arguments.queue, fmt::format("/messages/{}{}", text_at(message, "id"), deed));
  const Query query{{"after", text_at(message, "position")}, {"destination", arguments.destination}};
  return session.admin(method, path, with_selector(arguments.channel, query));
}

}  // namespace

void remove_message(Session& session, const Arguments& arguments) {
  if (arguments.message_id.empty()) return purge_queue(session, arguments);
  const json::value message = locate_message(session, arguments);
  if (!arguments.yes) confirm(fmt::format("remove message {} from {}", text_at(message, "id"), arguments.queue));
  const json::value removed = act_on(session, arguments, message, "DELETE", "");
  arguments.json ? print_json(removed) : print_line("Removed " + text_at(removed, "id"));
}

void release_messages(Session& session, const Arguments& arguments) {
  const bool one = !arguments.message_id.empty();
  const json::value answer =
      one ? act_on(session, arguments, locate_message(session, arguments), "POST", "/release")
          : session.admin("POST", queue_path(arguments.queue, "/release"), with_selector(arguments.channel));
  const std::int64_t released = number_at(answer, "released");
  if (arguments.json) return print_json(answer);
  if (!one) return print_line("Released " + count_of(released, "message"));
  const std::string id = text_at(answer, "id");
  print_line(released != 0 ? "Released " + id : id + " was ready already. `sluice explain` says why it waits.");
  if (answer.as_object().contains("spent")) print_note("It has no receives left, so it goes to the dead-letter queue.");
}

void redrive_message(Session& session, const Arguments& arguments) {
  const json::value moved = act_on(session, arguments, locate_message(session, arguments), "POST", "/redrive");
  if (arguments.json) return print_json(moved);
  const std::string new_id = text_at(moved, "newId");
  const std::string line = fmt::format("Moved {} to {}", text_at(moved, "id"), text_at(moved, "destination"));
  if (has_topic_mark(text_at(moved, "destination")))
    return print_line(line);  // There it has the id it was published as.
  print_line(new_id.empty() ? line + ". That queue is slow to answer, so the new id is not known."
                            : fmt::format("{}, as {} (OCI id {})", line, new_id, number_at(moved, "newOciId")));
}

}  // namespace sluice::remote
