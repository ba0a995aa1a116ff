// Answers `sluice bench` with replies of the right size, and does nothing else: the most that HTTP allows here.
// Usage: ceiling HOST:PORT BATCH BODY_BYTES

#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "http/server.h"

namespace {

using namespace sluice;
using Replies = std::map<std::string, std::string, std::less<>>;

Replies make_replies(std::size_t batch, std::size_t body_bytes) {
  const auto list = [&](std::string_view name, const std::string& entry) {
    return fmt::format(R"({{"{}":[{}]}})", name, fmt::join(std::vector(batch, entry), ","));
  };
  const std::string ids = fmt::format(R"("MessageId":"{:036}","MD5":"{:032}")", 0, 0);
  const std::string message = fmt::format(R"({{{},"ReceiptHandle":"{:064}","Body":"{:0{}}"}})", ids, 0, 0, body_bytes);
  return {{"AmazonSQS.GetQueueUrl", R"({"QueueUrl":"http://localhost/000000000000/bench"})"},
          {"AmazonSQS.SendMessage", "{" + ids + "}"},
          {"AmazonSQS.SendMessageBatch", list("Successful", "{" + ids + "}")},
          {"AmazonSQS.ReceiveMessage", list("Messages", message)},
          {"AmazonSQS.DeleteMessageBatch", list("Successful", R"({"Id":"0"})")}};
}

Task<http::Response> answer(const Replies& replies, const http::Request& request) {
  const auto reply = replies.find(request.header("X-Amz-Target").value_or(""));
  http::Response response{.content_type = "application/x-amz-json-1.0"};
  if (reply != replies.end()) response.body = reply->second;
  co_return response;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const Replies replies = make_replies(std::stoul(argv[2]), std::stoul(argv[3]));
  EventLoop loop("loop");
  http::Server server({&loop}, {.listen = argv[1]});
  server.start([&](http::Request& request) { return answer(replies, request); });
  pause();
}
