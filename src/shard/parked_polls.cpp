#include "shard/parked_polls.h"

namespace sluice {
namespace {

// If a hinted poll neither receives nor withdraws within this time, its node is presumed dead and the hint passes on.
constexpr Millis hint_lifetime{500};

const Selector& selector_of(const pb::Command& command) {
  return command.has_watch() ? command.watch().selector() : command.receive().selector();
}

bool matches_all_of(const Selector& selector, std::string_view branch) {
  return selector.kind() != Selector::EXACT && matches(selector, branch);
}

// A poll that is short of room waits in the broker, where it is in no other poll's way.
bool found_something(const pb::Command& command, const pb::Reply& reply) {
  return reply.outcome() != pb::OK || reply.short_of_room() || reply.attempt_changed() ||
         (command.has_watch() ? reply.deliverable() : !reply.messages().empty());
}

// A poll of several partitions parks a Watch in each, so it is counted only in partition 0.
pb::Counts* traffic_of_parked(Engine& engine, const pb::Command& command) {
  return command.has_receive() || index_of(command.partition()) == 0 ? engine.traffic(command.partition()) : nullptr;
}

}  // namespace

void ParkedPolls::poll(pb::Command&& command, ReplyHandler&& handler) {
  const std::uint64_t id = command.has_watch() ? command.watch().poll() : command.receive().poll();
  const Millis wait = wait_of(command);
  Answer answer = execute(command, handler.room());
  pass_on_hint(id);
  if (wait.count() == 0 || found_something(command, answer.reply) || parked_.contains(id)) {
    return respond(command, std::move(answer), std::move(handler));
  }

  if (pb::Counts* traffic = traffic_of_parked(engine_, command)) traffic->set_parked_polls(traffic->parked_polls() + 1);
  const auto place = wait_lists_[command.partition()].add(selector_of(command), id);
  note_blocker(command);
  Parked& parked = parked_[id];
  // The clock counts whole milliseconds, so one more keeps a wait from ending early.
  parked = {std::move(command), std::move(handler), session_.loop().now() + wait + Millis{1}, {}, place};
  set_timer(id, parked, answer.reply.deliverable());
}

Answer ParkedPolls::execute(const pb::Command& command, AnswerRoom* room) {
  if (command.has_receive() && gate_.closed(command.partition())) return {.reply = reply_with(pb::UNAVAILABLE)};
  return engine_.execute(command, room);
}

void ParkedPolls::withdraw(std::uint64_t id) {
  pass_on_hint(id);
  if (parked_.contains(id)) unpark(id).handler({});
}

void ParkedPolls::count_empty_receive(PartitionId partition) {
  if (pb::Counts* traffic = engine_.traffic(partition)) traffic->set_empty_receives(traffic->empty_receives() + 1);
}

void ParkedPolls::serve_awakened() {
  // Serving one poll can wake another channel, as when dead-lettering unblocks a FIFO group.
  for (std::vector<Awakened> awakened = std::exchange(passed_on_, {});; awakened.clear()) {
    for (Awakened& one : engine_.take_awakened()) {
      if (!wait_lists_.empty()) awakened.push_back(std::move(one));
    }
    if (awakened.empty()) return;
    for (const Awakened& one : awakened) serve(one);
  }
}

void ParkedPolls::serve(const Awakened& awakened) {
  for (bool only_held = false;;) {
    const auto lines = wait_lists_.find(awakened.partition);
    const auto id = lines == wait_lists_.end() ? std::nullopt : lines->second.next_for(awakened, only_held);
    if (!id) return;
    const Engine::Readiness readiness = engine_.readiness(awakened);
    if (readiness == Engine::Readiness::held_by_a_branch) {
      for (const std::uint64_t first : lines->second.all_for(awakened)) note_blocker(parked_.at(first).command);
    }
    if (readiness != Engine::Readiness::deliverable) return;

    const pb::Command& command = parked_.at(*id).command;
    const bool only_watches = command.has_watch();
    const bool was_held = awakened.is_branch && !matches_all_of(selector_of(command), awakened.name);
    if (!retry(*id)) {
      only_held |= !was_held;  // It met its limit of work, and will look again.
    } else if (only_watches) {
      const auto lapse = [this, id] { session_.run([&] { pass_on_hint(*id); }); };
      hints_[*id] = {awakened, session_.loop().run_at(session_.loop().now() + hint_lifetime, lapse)};
      return;
    }
  }
}

void ParkedPolls::note_blocker(const pb::Command& command) {
  const Selector& selector = selector_of(command);
  wait_lists_.at(command.partition()).hold(selector, engine_.blocker(command.partition(), selector));
}

// Returns whether the poll was answered.
bool ParkedPolls::retry(std::uint64_t id) {
  Parked& parked = parked_.at(id);
  Answer answer = execute(parked.command, parked.handler.room());
  if (!found_something(parked.command, answer.reply) && session_.loop().now() < parked.deadline) {
    note_blocker(parked.command);
    set_timer(id, parked, answer.reply.deliverable());
    return false;
  }
  Parked done = unpark(id);
  respond(done.command, std::move(answer), std::move(done.handler));
  return true;
}

void ParkedPolls::set_timer(std::uint64_t id, Parked& parked, bool look_again) {
  Loop& loop = session_.loop();
  loop.cancel(parked.timer);
  parked.timer =
      loop.run_at(look_again ? loop.now() : parked.deadline, [this, id] { session_.run([&] { retry(id); }); });
}

void ParkedPolls::respond(const pb::Command& command, Answer&& answer, ReplyHandler&& handler) {
  // A Watch's answer is only a hint, so it need not wait for the commit.
  if (command.has_watch()) return handler(std::move(answer.reply));
  if (command.receive().whole_poll() && !found_something(command, answer.reply))
    count_empty_receive(command.partition());
  reply_(command, std::move(answer), std::move(handler));
}

ParkedPolls::Parked ParkedPolls::unpark(std::uint64_t id) {
  Parked parked = std::move(parked_.extract(id).mapped());
  session_.loop().cancel(parked.timer);
  if (pb::Counts* traffic = traffic_of_parked(engine_, parked.command))
    traffic->set_parked_polls(traffic->parked_polls() - 1);
  const auto lines = wait_lists_.find(parked.command.partition());
  lines->second.remove(selector_of(parked.command), parked.place);
  if (lines->second.empty()) wait_lists_.erase(lines);
  return parked;
}

void ParkedPolls::pass_on_hint(std::uint64_t id) {
  auto hint = hints_.extract(id);
  if (!hint) return;
  session_.loop().cancel(hint.mapped().timer);
  passed_on_.push_back(std::move(hint.mapped().about));
}

void ParkedPolls::refuse(PartitionId partition, pb::Outcome outcome) {
  if (!wait_lists_.contains(partition)) return;
  std::vector<std::uint64_t> ids;
  for (const auto& [id, parked] : parked_) {
    if (parked.command.partition() == partition) ids.push_back(id);
  }
  for (const std::uint64_t id : ids) unpark(id).handler(reply_with(outcome));
}

void ParkedPolls::refuse_all(pb::Outcome outcome) {
  while (!parked_.empty()) unpark(parked_.begin()->first).handler(reply_with(outcome));
  while (!hints_.empty()) pass_on_hint(hints_.begin()->first);
}

}  // namespace sluice
