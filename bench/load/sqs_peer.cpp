#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <stdexcept>
#include <vector>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include "bench/load/http_reader.h"
#include "bench/load/load.h"
#include "bench/load/peer.h"
#include "bench/load/send_request.h"
#include "bench/load/signer.h"
#include "bench/load/sqs_body.h"

namespace sluice::bench {
namespace {

constexpr int http_ok = 200;
constexpr int http_bad_request = 400;
constexpr std::size_t quoted_bytes_max = 300;
constexpr std::string_view queue_slot = "<queu>";  // Takes each queue's number in turn.

std::string to_json_string(std::string_view text) { return SqsBody::encode(false, text); }

// Parsing every reply would take CPU from the server, so the hot path only searches. A key in quotes cannot match
// within a string, where quotes are escaped.
bool skip_past(std::string_view& json, std::string_view quoted_key) {
  const void* found = ::memmem(json.data(), json.size(), quoted_key.data(), quoted_key.size());
  if (found == nullptr) return false;
  json.remove_prefix(static_cast<const char*>(found) - json.data() + quoted_key.size());
  return true;
}

std::size_t count_keys(std::string_view json, std::string_view quoted_key) {
  std::size_t count = 0;
  while (skip_past(json, quoted_key)) ++count;
  return count;
}

// The next string, still quoted and escaped.
std::string_view next_string(std::string_view json) {
  const std::size_t start = json.find('"');
  for (std::size_t end = start; end != std::string_view::npos;) {
    end = json.find('"', end + 1);
    const bool escaped = (end - json.find_last_not_of('\\', end - 1)) % 2 == 0;
    if (end != std::string_view::npos && !escaped) return json.substr(start, end - start + 1);
  }
  throw std::runtime_error("the endpoint's reply is not JSON");
}

[[noreturn]] void throw_refusal(std::string_view action, const HttpResponse& response) {
  std::string_view body = response.body;
  if (!skip_past(body, R"("Failed":)")) skip_past(body, "<BatchResultErrorEntry>");
  std::string quoted(body.substr(0, quoted_bytes_max));
  std::ranges::replace_if(quoted, [](unsigned char letter) { return letter < ' '; }, ' ');
  throw std::runtime_error(fmt::format("{} failed with HTTP {}: {}", action, response.status, quoted));
}

// The request up to the value of its Content-Length, with a well-formed dummy signature.
std::string request_head(const Endpoint& endpoint, std::string_view action, bool query = false) {
  const std::string type =
      query ? "x-www-form-urlencoded" : fmt::format("x-amz-json-1.0\r\nX-Amz-Target: AmazonSQS.{}", action);
  return fmt::format(
      "POST {0} HTTP/1.1\r\nHost: {1}\r\nContent-Type: application/{2}\r\nX-Amz-Date: {3:%Y%m%dT%H%M%SZ}\r\n"
      "Authorization: AWS4-HMAC-SHA256 Credential=bench/{3:%Y%m%d}/us-east-1/sqs/aws4_request, "
      "SignedHeaders=content-type;host;x-amz-date{4}, Signature={5:064}\r\nContent-Length: ",
      endpoint.path, endpoint.authority, type, fmt::gmtime(std::time(nullptr)), query ? "" : ";x-amz-target", 0);
}

std::string make_request(const Endpoint& endpoint, std::string_view action, std::string_view body, bool query = false) {
  return fmt::format("{}{}\r\n\r\n{}", request_head(endpoint, action, query), body.size(), body);
}

// Each message has the attribute kind=bench, for filters to match.
std::string make_publish(const Plan& plan, std::size_t channels) {
  std::string form =
      fmt::format("Action={}&Version=2010-03-31&TopicArn={}", plan.batch > 1 ? "PublishBatch" : "Publish",
                  boost::urls::encode(plan.topic, boost::urls::unreserved_chars));
  for (std::size_t id = 1; id <= plan.batch; ++id) {
    const std::string entry = plan.batch > 1 ? fmt::format("&PublishBatchRequestEntries.member.{}.", id) : "&";
    if (plan.batch > 1) form += fmt::format("{}Id={}", entry, id);
    form += fmt::format("{0}Message={1}{0}{2}Name=kind{0}{2}Value.DataType=String{0}{2}Value.StringValue=bench", entry,
                        make_body(plan.body_bytes), "MessageAttributes.entry.1.");
    if (channels > 0) form += fmt::format("{}MessageGroupId={}", entry, SendRequest::channel_slot);
    if (plan.topic.ends_with(".fifo"))
      form += fmt::format("{}MessageDeduplicationId={}", entry, SendRequest::unique_slot);
  }
  return fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}\r\nContent-Type: application/x-www-form-urlencoded\r\n"
      "Content-Length: {}\r\n\r\n{}",
      plan.endpoint.path, plan.endpoint.authority, form.size(), form);
}

// What every connection sends, built once.
struct SqsRequests {
  bool batched = false;
  bool publishes = false;
  bool query = false;
  std::size_t channels = 0;
  std::string url;  // Encoded.
  std::string send;
  std::vector<std::string> receives;  // For one message, two, and so on.
  std::string_view delete_action;
  std::string delete_head;
};

class SqsConversation final : public Conversation {
 public:
  // Connections start evenly apart, so that together they cover the channels and queues.
  SqsConversation(const Plan& plan, const SqsRequests& requests, std::size_t connection)
      : requests_(requests),
        send_(requests.send, requests.channels,
              connection * std::max(plan.batch, requests.channels / plan.connections)),
        signers_{Signer(plan), Signer(plan), Signer(plan)},
        queues_(plan.queues),
        rounds_per_publish_(plan.fill == 0 ? plan.queues : 1),
        queue_(connection * plan.queues / plan.connections),
        delete_body_(requests.query, requests.delete_action, requests.url) {}

  std::string_view send_batch() override {
    queue_ = (queue_ + 1) % queues_;
    if (!requests_.publishes) return complete(Operation::send, send_.next());
    return rounds_++ % rounds_per_publish_ == 0 ? send_.next() : std::string_view();
  }

  std::string_view receive(std::size_t messages_max) override {
    return complete(Operation::receive, requests_.receives[messages_max - 1]);
  }

  std::string_view delete_received() override {
    const std::string_view body = delete_body_.finish();
    delete_.assign(requests_.delete_head).append(fmt::format_int(body.size()).c_str());
    return complete(Operation::remove, delete_.append("\r\n\r\n").append(body));
  }

  std::optional<Reply> read(Operation operation, std::string_view bytes) override {
    const HttpResponse* response = reader_.read(bytes);
    if (response == nullptr) return std::nullopt;
    const bool batch_reply = requests_.batched && operation != Operation::receive;
    if (response->status != http_ok ||
        (batch_reply && count_keys(response->body, requests_.query ? "<Code>" : R"("Code")") > 0)) {
      throw_refusal(fmt::format("a {}", operation_names[static_cast<std::size_t>(operation)]), *response);
    }
    return Reply{count_messages(operation, response->body), !response->keep_alive};
  }

 private:
  std::string_view complete(Operation operation, std::string_view request) {
    if (queues_ > 1) {
      request = addressed_.assign(request);
      fmt::format_to(&addressed_[request.find(queue_slot)], "{:06}", queue_);
    }
    return signers_[static_cast<std::size_t>(operation)].sign(request);
  }

  std::size_t count_messages(Operation operation, std::string_view reply) {
    const bool xml = requests_.query;
    switch (operation) {
      case Operation::send: return count_keys(reply, xml || requests_.publishes ? "<MessageId>" : R"("MessageId")");
      case Operation::receive: return collect_receipts(reply);
      case Operation::remove: break;
    }
    return requests_.batched ? count_keys(reply, xml ? "<Id>" : R"("Id")") : 1;
  }

  std::size_t collect_receipts(std::string_view reply) {
    delete_body_.restart();
    std::size_t count = 0;
    for (; skip_past(reply, requests_.query ? "<ReceiptHandle>" : R"("ReceiptHandle")"); ++count) {
      if (requests_.batched) delete_body_.begin_entry();
      if (requests_.query) {
        delete_body_.add("ReceiptHandle", SqsBody::encode(true, reply.substr(0, reply.find('<'))));
      } else {
        delete_body_.add("ReceiptHandle", next_string(reply));
      }
    }
    return count;
  }

  const SqsRequests& requests_;
  SendRequest send_;
  std::array<Signer, operation_names.size()> signers_;
  std::size_t queues_;
  std::size_t rounds_per_publish_;
  std::size_t rounds_ = 0;
  std::size_t queue_;
  std::string addressed_;
  HttpReader reader_;
  SqsBody delete_body_;
  std::string delete_;
};

class SqsPeer final : public Peer {
 public:
  explicit SqsPeer(const Plan& plan) : plan_(plan), fifo_(plan.queue.ends_with(".fifo")) {
    requests_.batched = plan.batch > 1;
    // Every FIFO message needs a group, and a single group would serve one connection at a time.
    requests_.channels = fifo_ && plan.channels == 0 ? plan.connections : plan.channels;
    for (std::size_t number = 0; number < plan.queues; ++number) {
      urls_.push_back(
          find_or_create_queue(plan.queues == 1 ? plan.queue : fmt::format("{:06}-{}", number, plan.queue)));
    }
    requests_.query = plan.query;
    std::string& url = requests_.url = SqsBody::encode(plan.query, urls_.front());
    if (plan.queues > 1) url.replace(url.rfind("000000-" + plan.queue), queue_slot.size(), queue_slot);
    requests_.publishes = !plan.topic.empty();
    requests_.send = requests_.publishes ? make_publish(plan, requests_.channels) : make_send();
    for (std::size_t count = 1; count <= plan.batch; ++count) {
      SqsBody body(plan.query, "ReceiveMessage", url);
      body.add("MaxNumberOfMessages", std::to_string(count));
      body.add("WaitTimeSeconds", "1");
      requests_.receives.push_back(make_request(plan.endpoint, "ReceiveMessage", body.finish(), plan.query));
    }
    requests_.delete_action = requests_.batched ? "DeleteMessageBatch" : "DeleteMessage";
    requests_.delete_head = request_head(plan.endpoint, requests_.delete_action, plan.query);
  }

  std::unique_ptr<Conversation> converse(std::size_t connection) override {
    return std::make_unique<SqsConversation>(plan_, requests_, connection);
  }

  void delete_queue() override {
    for (const std::string& url : urls_) {
      const HttpResponse response = call("DeleteQueue", R"("QueueUrl":)" + to_json_string(url));
      if (response.status != http_ok) throw_refusal("DeleteQueue", response);
    }
  }

 private:
  [[nodiscard]] HttpResponse call(std::string_view action, std::string_view members) const {
    HttpReader reader;
    const HttpResponse* response = nullptr;
    const std::string request = make_request(plan_.endpoint, action, fmt::format("{{{}}}", members));
    round_trip(plan_.endpoint, Signer(plan_).sign(request),
               [&](std::string_view bytes) { return (response = reader.read(bytes)) != nullptr; });
    return *response;
  }

  [[nodiscard]] std::string find_or_create_queue(const std::string& queue) const {
    const std::string name = R"("QueueName":)" + to_json_string(queue);
    std::string_view action = "GetQueueUrl";
    HttpResponse response = call(action, name);
    if (response.status == http_bad_request) {
      action = "CreateQueue";
      response = call(action, fifo_ ? name + R"(,"Attributes":{"FifoQueue":"true"})" : name);
    }
    boost::json::error_code error;
    const boost::json::value reply = boost::json::parse(response.body, error);
    const boost::json::value* url = reply.find_pointer("/QueueUrl", error);
    if (response.status != http_ok || url == nullptr || !url->is_string()) throw_refusal(action, response);
    return url->get_string().c_str();
  }

  [[nodiscard]] std::string make_send() const {
    const std::string_view action = requests_.batched ? "SendMessageBatch" : "SendMessage";
    // Each of these is letters and digits, once its slot is filled.
    const auto plain = [&](std::string_view text) { return plan_.query ? std::string(text) : to_json_string(text); };
    SqsBody body(plan_.query, action, requests_.url);
    for (std::size_t entry = 0; entry < plan_.batch; ++entry) {
      if (requests_.batched) body.begin_entry();
      body.add("MessageBody", plain(make_body(plan_.body_bytes)));
      if (requests_.channels > 0) body.add("MessageGroupId", plain(SendRequest::channel_slot));
      if (fifo_) body.add("MessageDeduplicationId", plain(SendRequest::unique_slot));
    }
    return make_request(plan_.endpoint, action, body.finish(), plan_.query);
  }

  const Plan& plan_;
  const bool fifo_;
  std::vector<std::string> urls_;
  SqsRequests requests_;
};

}  // namespace

std::unique_ptr<Peer> open_sqs_peer(const Plan& plan) { return std::make_unique<SqsPeer>(plan); }

}  // namespace sluice::bench
