#include "bench/load/redis_reader.h"

#include <new>
#include <stdexcept>

#include <fmt/format.h>
#include <hiredis/hiredis.h>

namespace sluice::bench {
namespace {

// XREADGROUP answers [[stream, [[id, [field, value]], ...]]].
bool is_entry_id(const redisReadTask* task) {
  int depth = 0;
  for (const redisReadTask* outer = task->parent; outer != nullptr; outer = outer->parent) ++depth;
  return depth == 4 && task->idx == 0;
}

// hiredis treats a null result as a failure, so each callback returns the RedisReplies that it fills in.
redisReplyObjectFunctions make_reply_callbacks() {
  redisReplyObjectFunctions callbacks{};
  callbacks.createString = [](const redisReadTask* task, char* text, std::size_t size) {
    auto& replies = *static_cast<RedisReplies*>(task->privdata);
    if (task->type == REDIS_REPLY_ERROR) {
      if (replies.error.empty()) replies.error.assign(text, size);
    } else if (is_entry_id(task)) {
      ++replies.entries;
      append_bulk_string(replies.entry_ids, {text, size});
    }
    return task->privdata;
  };
  callbacks.createInteger = [](const redisReadTask* task, long long value) {
    static_cast<RedisReplies*>(task->privdata)->last_integer = value;
    return task->privdata;
  };
  callbacks.createArray = [](const redisReadTask* task, auto) { return task->privdata; };
  callbacks.createNil = [](const redisReadTask* task) { return task->privdata; };
  callbacks.freeObject = [](void*) {};
  return callbacks;
}

redisReader* create_reader() {
  static redisReplyObjectFunctions callbacks = make_reply_callbacks();
  return redisReaderCreateWithFunctions(&callbacks);
}

}  // namespace

void append_bulk_string(std::string& command, std::string_view text) {
  command.append("$").append(fmt::format_int(text.size()).c_str()).append("\r\n").append(text).append("\r\n");
}

RedisReader::RedisReader() : reader_(create_reader(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
  reader_->privdata = &replies_;
  reader_->maxbuf = 0;  // Keeps its buffer from one reply to the next.
}

void RedisReader::expect(std::size_t replies) {
  expected_ = replies;
  replies_.count = 0;
  replies_.error.clear();
  replies_.entries = 0;
  replies_.entry_ids.clear();
}

bool RedisReader::read(std::string_view bytes) {
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());  // A failure shows in the next call.
  for (; replies_.count < expected_; ++replies_.count) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) {
      throw std::runtime_error(fmt::format("the endpoint's reply is not Redis's: {}", &reader_->errstr[0]));
    }
    if (reply == nullptr) return false;
  }
  return true;
}

}  // namespace sluice::bench
