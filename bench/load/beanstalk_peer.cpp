#include <stdexcept>

#include <fmt/format.h>

#include "base/text.h"
#include "bench/load/peer.h"
#include "bench/load/send_request.h"

// beanstalkd, through its default tube. It has no batches, so a batch is as many commands in one write.

namespace sluice::bench {
namespace {

class BeanstalkConversation final : public Conversation {
 public:
  explicit BeanstalkConversation(const Plan& plan) : batch_(plan.batch) {
    const std::string put = fmt::format("put 0 0 30 {}\r\n{}\r\n", plan.body_bytes, make_body(plan.body_bytes));
    for (std::size_t count = 0; count < batch_; ++count) puts_ += put;
  }

  std::string_view send_batch() override { return expect(batch_, puts_); }

  std::string_view receive(std::size_t messages_max) override {
    reserves_.clear();
    deletes_.clear();
    for (std::size_t count = 0; count < messages_max; ++count) reserves_ += "reserve-with-timeout 1\r\n";
    return expect(messages_max, reserves_);
  }

  std::string_view delete_received() override { return expect(succeeded_, deletes_); }

  std::optional<Reply> read(Operation /*operation*/, std::string_view bytes) override {
    std::string_view rest = unread_.append(bytes);
    while (awaited_ > 0 && take_reply(rest)) --awaited_;
    unread_.erase(0, unread_.size() - rest.size());
    return awaited_ == 0 ? std::optional(Reply{succeeded_}) : std::nullopt;
  }

 private:
  std::string_view expect(std::size_t replies, std::string_view request) {
    awaited_ = replies;
    succeeded_ = 0;
    return request;
  }

  bool take_reply(std::string_view& rest) {
    const std::string_view line = rest.substr(0, rest.find("\r\n"));
    std::size_t size = line.size() + 2;
    const bool reserved = line.starts_with("RESERVED ");
    if (reserved) size += parse_number<std::size_t>(line.substr(line.rfind(' ') + 1)).value_or(0) + 2;
    if (rest.size() < size) return false;
    rest.remove_prefix(size);
    if (line == "TIMED_OUT") return true;
    if (reserved) {
      deletes_.append("delete").append(line.substr(line.find(' '), line.rfind(' ') - line.find(' '))).append("\r\n");
    } else if (!line.starts_with("INSERTED ") && line != "DELETED") {
      throw std::runtime_error(fmt::format("beanstalkd answered {:?}", line.substr(0, 100)));
    }
    ++succeeded_;
    return true;
  }

  std::size_t batch_;
  std::string puts_;
  std::string reserves_;
  std::string deletes_;
  std::string unread_;
  std::size_t awaited_ = 0;
  std::size_t succeeded_ = 0;
};

class BeanstalkPeer final : public Peer {
 public:
  explicit BeanstalkPeer(const Plan& plan) : plan_(plan) {}

  std::unique_ptr<Conversation> converse(std::size_t /*connection*/) override {
    return std::make_unique<BeanstalkConversation>(plan_);
  }

  void delete_queue() override {}  // The default tube cannot be deleted, and the run has emptied it.

 private:
  const Plan& plan_;
};

}  // namespace

std::unique_ptr<Peer> open_beanstalk_peer(const Plan& plan) { return std::make_unique<BeanstalkPeer>(plan); }

}  // namespace sluice::bench
