// The admin API, on queues that already hold messages. A piece is a method, a space, a path below /admin/v1/, and
// perhaps a line break and a body. $I stands for the latest id in an answer.

#include <fmt/format.h>

#include "base/text.h"
#include "routed_broker.h"
#include "target.h"

using namespace sluice;

namespace {

std::string request_text(std::string_view line, std::string_view body, std::string_view header = {}) {
  return fmt::format("{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: $L\r\n{}\r\n{}", line, header, body);
}

// "o" has a consumer group and hidden dead letters. "q" has two partitions, and has sent "d" a dead letter.
void add_queues(RoutedBroker& server) {
  const auto sqs = [&](std::string_view action, std::string_view body) {
    const std::string header = fmt::format("X-Amz-Target: AmazonSQS.{}\r\n", action);
    require(server.ask(request_text("POST /", body, header)).find("__type") == std::string::npos);
  };
  server.ask(request_text("POST /20210201/queues", R"({"displayName": "o", "compartmentId": "c",
      "deadLetterQueueDeliveryCount": 1, "capabilities": [{"type": "CONSUMER_GROUPS"}]})"));
  server.ask(request_text("POST /20210201/consumerGroups", R"({"queueId": "$Q", "displayName": "g"})"));
  sqs("SendMessage", R"({"QueueUrl": "o~a", "MessageBody": "x"})");
  sqs("CreateQueue", R"({"QueueName": "d",
      "Attributes": {"Policy": "{\"Statement\": {\"Effect\": \"Allow\", \"Action\": \"x\"}}"}})");
  sqs("CreateQueue", R"({"QueueName": "q", "Attributes": {"Partitions": "2", "RedrivePolicy":
      "{\"deadLetterTargetArn\": \"arn:aws:sqs:us-east-1:000000000000:d\", \"maxReceiveCount\": 1}"}})");
  sqs("SendMessageBatch", R"({"QueueUrl": "q", "Entries": [
      {"Id": "1", "MessageBody": "x", "MessageGroupId": "a"},
      {"Id": "2", "MessageBody": "y", "MessageGroupId": "a"},
      {"Id": "3", "MessageBody": "z", "MessageGroupId": "ab", "DelaySeconds": 9},
      {"Id": "4", "MessageBody": "w", "MessageAttributes": {"b": {"DataType": "Binary", "BinaryValue": "/w=="}}}]})");
  sqs("ReceiveMessage", R"({"QueueUrl": "q~a", "VisibilityTimeout": 0})");
  sqs("ReceiveMessage", R"({"QueueUrl": "q~a"})");
}

void fuzz_admin(std::string_view input) {
  RoutedBroker server;
  add_queues(server);
  std::string id;
  for (const std::string& piece : split_pieces(input)) {
    const std::string text = absl::StrReplaceAll(piece, {{"$I", id}});
    std::string_view rest = text;
    const std::string_view method = take_piece(rest, ' ');
    const std::string_view path = take_piece(rest, '\n');
    const std::string answer = server.ask(request_text(fmt::format("{} /admin/v1/{}", method, path), rest));
    id = text_between(answer, R"("id":")", '"', id);
  }
}

const FuzzTarget admin_target("admin", fuzz_admin);

}  // namespace
