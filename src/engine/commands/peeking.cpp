#include "engine/commands/inspection.h"
#include "engine/commands/walks.h"

namespace sluice {
namespace {

bool in_state(const Message& message, pb::Peek::State state) {
  if (state == pb::Peek::READY) return message.ready();
  if (state == pb::Peek::DELAYED) return message.delayed();
  return state != pb::Peek::IN_FLIGHT || message.leased();
}

}  // namespace

void Engine::peek(const Partition& partition, const pb::Peek& request, Answer& answer) const {
  std::uint64_t bytes = 0;
  const auto add = [&](Sequence sequence, const Message& message) {
    if (!in_state(message, request.state())) return true;
    bytes += message.body.bytes;
    const bool too_large = request.bytes_max() != 0 && bytes > request.bytes_max() && !answer.bodies.empty();
    if (too_large || answer.bodies.size() >= request.limit()) return false;
    pb::Message& added = add_message(answer, sequence, message);
    if (!request.explain()) return true;
    const Millis unpolled = request.has_unpolled_millis() ? Millis(request.unpolled_millis()) : Millis::max();
    explain_message(partition, sequence, message, unpolled, *added.mutable_waits());
    return true;
  };

  if (request.sequences().empty()) {
    const Selector selector = request.channel().empty() ? request.prefix() : exact_selector(request.channel());
    return answer.reply.set_peek_after(walk_messages(partition, selector, request.after(), add));
  }
  for (const Sequence sequence : request.sequences()) {
    const Message* message = partition.find(sequence);
    if (message && !add(sequence, *message)) return answer.reply.set_peek_after(sequence - 1);
  }
}

}  // namespace sluice
