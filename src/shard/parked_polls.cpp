#include "broker/parked_polls.h"

#include "broker/tenure.h"

namespace sluice {
namespace {

// A poll that has not come back for its message by then is taken for lost with its node.
constexpr Millis hint_lifetime{500};

const Selector& selector_of(const pb::Command& command) {
  return command.has_watch() ? command.watch().selector() : command.receive().selector();
}

bool found_something(const pb::Command& command, const pb::Reply& reply) {
  return reply.outcome() != pb::OK || (command.has_watch() ? reply.deliverable() : !reply.messages().empty());
}

// A poll of several partitions has a watch in each, and counts in the first.
Traffic* traffic_of_parked(Engine& engine, const pb::Command& command) {
  return command.has_receive() || index_of(command.partition()) == 0 ? engine.traffic(command.partition()) : nullptr;
}

}  // namespace

void ParkedPolls::poll(pb::Command command, ReplyHandler handler) {
  const std::uint64_t id = command.has_watch() ? command.watch().poll() : command.receive().poll();
  const Millis wait{command.has_watch() ? command.watch().wait_millis() : command.receive().wait_millis()};
  Answer answer = tenure_.engine().execute(command);
  pass_on_hint(id);
  if (wait.count() == 0 || found_something(command, answer.reply) || parked_.contains(id)) {
    return respond(command, std::move(answer), std::move(handler));
  }

  if (Traffic* traffic = traffic_of_parked(tenure_.engine(), command)) ++traffic->parked_polls;
  Line& line = lines_[command.partition()][selector_of(command)];
  Parked& parked = parked_[id];
  // The clock counts whole milliseconds, so one more keeps a wait from ending early.
  parked = {
      std::move(command), std::move(handler), tenure_.loop().now() + wait + Millis{1}, {}, line.insert(line.end(), id)};
  set_timer(id, parked, answer.reply.deliverable());
}

void ParkedPolls::withdraw(std::uint64_t id) {
  pass_on_hint(id);
  if (parked_.contains(id)) unpark(id).handler({});
}

void ParkedPolls::count_empty_receive(PartitionId partition) {
  if (Traffic* traffic = tenure_.engine().traffic(partition)) ++traffic->empty_receives;
}

void ParkedPolls::serve_awakened() {
  // Serving one poll can wake another channel, as when dead-lettering unblocks a FIFO group.
  for (std::vector<Awakened> awakened = std::exchange(passed_on_, {});; awakened.clear()) {
    for (Awakened& channel : tenure_.engine().take_awakened()) {
      if (!lines_.empty()) awakened.push_back(std::move(channel));
    }
    if (awakened.empty()) return;
    for (const Awakened& channel : awakened) serve(channel);
  }
}

void ParkedPolls::serve(const Awakened& channel) {
  for (;;) {
    const auto lines = lines_.find(channel.partition);
    const Line* line = lines == lines_.end() ? nullptr : lines->second.most_specific(channel.channel);
    if (!line || !tenure_.engine().deliverable(channel.partition, channel.channel)) return;
    const std::uint64_t id = line->front();
    const bool only_watches = parked_.at(id).command.has_watch();
    if (!retry(id)) return;
    if (!only_watches) continue;

    const auto lapse = [this, id] { tenure_.run([&] { pass_on_hint(id); }); };
    hints_[id] = {channel, tenure_.loop().run_at(tenure_.loop().now() + hint_lifetime, lapse)};
    return;
  }
}

// Returns whether the poll was answered.
bool ParkedPolls::retry(std::uint64_t id) {
  Parked& parked = parked_.at(id);
  Answer answer = tenure_.engine().execute(parked.command);
  if (!found_something(parked.command, answer.reply) && tenure_.loop().now() < parked.deadline) {
    set_timer(id, parked, answer.reply.deliverable());
    return false;
  }
  Parked done = unpark(id);
  respond(done.command, std::move(answer), std::move(done.handler));
  return true;
}

void ParkedPolls::set_timer(std::uint64_t id, Parked& parked, bool look_again) {
  Loop& loop = tenure_.loop();
  loop.cancel(parked.timer);
  parked.timer =
      loop.run_at(look_again ? loop.now() : parked.deadline, [this, id] { tenure_.run([&] { retry(id); }); });
}

void ParkedPolls::respond(const pb::Command& command, Answer answer, ReplyHandler handler) {
  // A hint promises nothing, so it need not wait for the disk.
  if (command.has_watch()) return handler(std::move(answer.reply));
  if (command.receive().whole_poll() && answer.reply.messages().empty()) count_empty_receive(command.partition());
  tenure_.reply(std::move(answer), std::move(handler));
}

ParkedPolls::Parked ParkedPolls::unpark(std::uint64_t id) {
  Parked parked = std::move(parked_.extract(id).mapped());
  tenure_.loop().cancel(parked.timer);
  if (Traffic* traffic = traffic_of_parked(tenure_.engine(), parked.command)) --traffic->parked_polls;
  const auto lines = lines_.find(parked.command.partition());
  Line& line = lines->second[selector_of(parked.command)];
  line.erase(parked.place);
  if (line.empty()) lines->second.erase(selector_of(parked.command));
  if (lines->second.empty()) lines_.erase(lines);
  return parked;
}

void ParkedPolls::pass_on_hint(std::uint64_t id) {
  auto hint = hints_.extract(id);
  if (!hint) return;
  tenure_.loop().cancel(hint.mapped().timer);
  passed_on_.push_back(std::move(hint.mapped().about));
}

void ParkedPolls::refuse(PartitionId partition, pb::Outcome outcome) {
  if (!lines_.contains(partition)) return;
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
