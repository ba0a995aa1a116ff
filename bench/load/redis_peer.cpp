#include <initializer_list>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "bench/load/load.h"
#include "bench/load/peer.h"
#include "bench/load/redis_reader.h"
#include "bench/load/send_request.h"

// Redis Streams as a queue: one stream, and one consumer group in which each connection is a consumer.

namespace sluice::bench {
namespace {

constexpr std::string_view consumer_group = "bench";

// The caller appends `more_arguments` itself.
void append_command(std::string& pipeline, std::initializer_list<std::string_view> arguments,
                    std::size_t more_arguments = 0) {
  pipeline.append("*").append(fmt::format_int(arguments.size() + more_arguments).c_str()).append("\r\n");
  for (const std::string_view argument : arguments) append_bulk_string(pipeline, argument);
}

std::string make_adds(const Plan& plan) {
  const std::string body = make_body(plan.body_bytes);
  std::string pipeline;
  for (std::size_t count = 0; count < plan.batch; ++count) {
    if (plan.channels > 0) {
      append_command(pipeline, {"XADD", plan.queue, "*", "body", body, "channel", SendRequest::channel_slot});
    } else {
      append_command(pipeline, {"XADD", plan.queue, "*", "body", body});
    }
  }
  return pipeline;
}

class RedisConversation final : public Conversation {
 public:
  RedisConversation(const Plan& plan, const std::string& adds, std::size_t connection)
      : plan_(plan), send_(adds, plan.channels, connection * plan.batch), receives_(plan.batch) {
    for (std::size_t count = 1; count <= plan.batch; ++count) {
      append_command(receives_[count - 1], {"XREADGROUP", "GROUP", consumer_group, std::to_string(connection), "COUNT",
                                            std::to_string(count), "BLOCK", "1000", "STREAMS", plan.queue, ">"});
    }
  }

  std::string_view send_batch() override {
    reader_.expect(plan_.batch);
    return send_.next();
  }

  std::string_view receive(std::size_t messages_max) override {
    reader_.expect(1);
    return receives_[messages_max - 1];
  }

  // XACK ends the lease, and XDEL drops the message.
  std::string_view delete_received() override {
    const RedisReplies& received = reader_.replies();
    delete_.clear();
    append_command(delete_, {"XACK", plan_.queue, consumer_group}, received.entries);
    delete_.append(received.entry_ids);
    append_command(delete_, {"XDEL", plan_.queue}, received.entries);
    delete_.append(received.entry_ids);
    reader_.expect(2);
    return delete_;
  }

  std::optional<Reply> read(Operation operation, std::string_view bytes) override {
    if (!reader_.read(bytes)) return std::nullopt;
    const RedisReplies& replies = reader_.replies();
    if (!replies.error.empty()) {
      throw std::runtime_error(
          fmt::format("a {} failed: {}", operation_names[static_cast<std::size_t>(operation)], replies.error));
    }
    switch (operation) {
      case Operation::send: return Reply{replies.count};
      case Operation::receive: return Reply{replies.entries};
      case Operation::remove: break;
    }
    return Reply{static_cast<std::size_t>(replies.last_integer)};
  }

 private:
  const Plan& plan_;
  SendRequest send_;
  std::vector<std::string> receives_;  // For one message, two, and so on.
  std::string delete_;
  RedisReader reader_;
};

class RedisPeer final : public Peer {
 public:
  explicit RedisPeer(const Plan& plan) : plan_(plan), adds_(make_adds(plan)) {
    call({"XGROUP", "CREATE", plan.queue, consumer_group, "0", "MKSTREAM"});
  }

  std::unique_ptr<Conversation> converse(std::size_t connection) override {
    return std::make_unique<RedisConversation>(plan_, adds_, connection);
  }

  void delete_queue() override { call({"DEL", plan_.queue}); }

 private:
  void call(std::initializer_list<std::string_view> arguments) const {
    std::string command;
    append_command(command, arguments);
    RedisReader reader;
    reader.expect(1);
    round_trip(plan_.endpoint, command, [&reader](std::string_view bytes) { return reader.read(bytes); });
    const std::string& error = reader.replies().error;
    // BUSYGROUP says that an earlier run made the group.
    if (error.empty() || error.starts_with("BUSYGROUP")) return;
    throw std::runtime_error(fmt::format("{} failed: {}", *arguments.begin(), error));
  }

  const Plan& plan_;
  const std::string adds_;
};

}  // namespace

std::unique_ptr<Peer> open_redis_peer(const Plan& plan) { return std::make_unique<RedisPeer>(plan); }

}  // namespace sluice::bench
