#include "bench/load/command.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "bench/load/load.h"
#include "bench/load/peer.h"
#include "bench/load/send_request.h"
#include "crypto/primitives.h"

namespace sluice::bench {
namespace {

struct Protocol {
  std::string_view scheme;
  std::string_view default_port;
  std::unique_ptr<Peer> (*open)(const Plan&);
};

constexpr auto protocols = std::to_array<Protocol>({
    {"http", "80", open_sqs_peer},
    {"redis", "6379", open_redis_peer},
    {"beanstalk", "11300", open_beanstalk_peer},
    {"amqp", "5672", open_amqp_peer},
});

struct Flags {
  std::string endpoint;
  Plan plan;
  bool json = false;
  bool sign = false;
};

const Protocol& parse_endpoint(const std::string& text, Endpoint& endpoint) {
  const auto url = boost::urls::parse_uri(text);
  const auto protocol = std::ranges::find(protocols, url ? std::string_view(url->scheme()) : "", &Protocol::scheme);
  if (protocol == protocols.end() || url->encoded_host().empty() || url->has_userinfo() ||
      (url->has_port() && url->port_number() == 0)) {
    throw std::runtime_error(
        "--endpoint must be http://host:port for SQS, or redis://host:port for Redis Streams, or "
        "beanstalk://host:port, or amqp://host:port for RabbitMQ");
  }
  endpoint.host = url->host_address();
  endpoint.port = url->has_port() ? std::string_view(url->port()) : protocol->default_port;
  endpoint.authority = std::string_view(url->encoded_host_and_port());
  endpoint.path = url->encoded_path().empty() ? "/" : std::string_view(url->encoded_path());
  return *protocol;
}

// Only prints a failure, which must not hide the result or an earlier failure.
void delete_temporary_queue(const Plan& plan, Peer& peer) {
  try {
    peer.delete_queue();
  } catch (const std::runtime_error& error) {
    const std::string left = plan.queues == 1 ? fmt::format("queue {} is", plan.queue)
                                              : fmt::format("queues that end in {} are", plan.queue);
    fmt::print(stderr, "The {} left behind: {}\n", left, error.what());
  }
}

void take_credentials(Plan& plan) {
  const char* id = std::getenv("AWS_ACCESS_KEY_ID");
  const char* secret = std::getenv("AWS_SECRET_ACCESS_KEY");
  if (!id || !secret) throw std::runtime_error("--sign needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  plan.key_id = id;
  plan.secret = secret;
  if (const char* region = std::getenv("AWS_REGION")) plan.region = region;
}

void run_command(const Flags& flags) {
  Plan plan = flags.plan;
  const Protocol& protocol = parse_endpoint(flags.endpoint, plan.endpoint);
  if (protocol.scheme != "http" && (flags.sign || plan.query || plan.queues > 1 || !plan.topic.empty())) {
    throw std::runtime_error("--sign, --query, --queues and --topic are for an SQS endpoint");
  }
  if (flags.sign) take_credentials(plan);
  const bool temporary = plan.queue.empty();
  if (temporary) plan.queue = fmt::format("bench-{:016x}", secure_random_number());

  const std::unique_ptr<Peer> peer = protocol.open(plan);
  try {
    const Measurement measurement = run_load(plan, *peer);
    if (plan.fill != 0) plan.duration_seconds = measurement.elapsed.count();
    fmt::print("{}\n", flags.json ? json_report(plan, measurement) : text_report(plan, measurement));
  } catch (...) {
    if (temporary) delete_temporary_queue(plan, *peer);
    throw;
  }
  if (temporary) delete_temporary_queue(plan, *peer);
}

template <class Number>
void add_number(CLI::App& command, const char* flag, Number& value, Number low, Number high, const char* help) {
  const std::string range = fmt::format("{} to {}", low, high);
  const auto check = [=](const std::string& text) {
    const std::optional<Number> number = parse_number<Number>(text);
    return number && *number >= low && *number <= high ? "" : fmt::format("{} is not a number from {}", text, range);
  };
  command.add_option(flag, value, help)->check(check, range)->capture_default_str();
}

}  // namespace
}  // namespace sluice::bench

void sluice::add_bench_command(CLI::App& app) {
  using bench::add_number;
  const auto flags = std::make_shared<bench::Flags>();
  bench::Plan& plan = flags->plan;
  CLI::App& command = *app.add_subcommand("bench", "Measure a server: each connection repeats send, receive, delete");
  command
      .add_option("--endpoint", flags->endpoint,
                  "http://host:port for SQS, redis://host:port, beanstalk://host:port, or amqp://host:port")
      ->required();
  command.add_option(
      "--queue", plan.queue,
      "A queue to use, created if missing. Messages already in it get deleted. Default: a temporary one");
  add_number<std::size_t>(command, "--connections", plan.connections, 1, 10'000,
                          "Connections, each with one request at a time");
  add_number<std::size_t>(command, "--batch", plan.batch, 1, 10, "Messages in a request");
  add_number<std::size_t>(command, "--body-bytes", plan.body_bytes, 1, 1 << 20, "The size of a message");
  add_number<std::size_t>(command, "--channels", plan.channels, 0, bench::channels_max, "Channels to send to in turn");
  add_number<std::size_t>(command, "--queues", plan.queues, 1, 100'000, "Queues to use in turn, their names numbered");
  add_number<std::size_t>(command, "--fill", plan.fill, 0, 1'000'000'000,
                          "Only send this many messages, in whole batches, to leave a backlog in --queue");
  add_number<double>(command, "--rate", plan.rate, 0, 1e8,
                     "Messages a second, each send timed from when it was due; 0 is flat out");
  command.add_flag("--sign", flags->sign, "Sign with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  command.add_flag("--query", plan.query, "Speak SQS's older Query protocol, instead of JSON")->excludes("--sign");
  command.add_option("--topic", plan.topic, "Publish to this topic, which already delivers to each of the queues")
      ->type_name("ARN")
      ->needs("--queue")
      ->excludes("--sign", "--rate");
  add_number<double>(command, "--duration", plan.duration_seconds, 0.1, 86'400, "Seconds to measure");
  add_number<double>(command, "--warmup", plan.warmup_seconds, 0, 3'600, "Seconds of load before measuring");
  add_number<std::size_t>(command, "--threads", plan.threads, 1, 256, "Threads that share the connections");
  command.add_flag("--json", flags->json, "Report as one line of JSON");
  command.callback([flags] { bench::run_command(*flags); });
}
