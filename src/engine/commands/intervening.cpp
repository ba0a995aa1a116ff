// What an operator does to messages without a receipt. None of it counts as a consumer's work.

#include "engine/commands/walks.h"
#include "engine/engine.h"

namespace sluice {
namespace {

constexpr std::uint64_t releases_per_step_max = 1000;

}  // namespace

void Engine::intervene(Partition& partition, const pb::Intervene& request, pb::Reply& reply) {
  pb::Result& result = *reply.add_results();
  const auto release_if_hidden = [&](Sequence sequence, Message& message) {
    if (message.ready()) return true;
    if (reply.released() == releases_per_step_max) return false;
    reply.set_released(reply.released() + 1);
    reschedule(partition, sequence, {});
    if (partition.settings().dead_letter().on_lapse()) dead_letter_if_due(partition, sequence, message);
    return true;
  };

  if (request.sequence() == 0) {
    if (partition.totals().hidden == 0) return;
    return reply.set_peek_after(walk_messages(partition, request.selector(), request.after(), release_if_hidden));
  }
  Message* message = partition.find(request.sequence());
  if (!message) {
    result.set_outcome(pb::MESSAGE_GONE);
  } else if (request.action() == pb::Intervene::REMOVE) {
    remove(partition, request.sequence());
  } else {
    release_if_hidden(request.sequence(), *message);
  }
}

}  // namespace sluice
