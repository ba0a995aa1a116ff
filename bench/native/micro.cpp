// The parts of a message's cost, one at a time and without I/O. Each iteration handles a batch of ten 1 KiB bodies.

#include <array>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <boost/json/monotonic_resource.hpp>
#include <fmt/format.h>

#include "api/aws/protocols.h"
#include "api/sqs/api.h"
#include "broker/receipt.h"
#include "crypto/cipher.h"
#include "crypto/md5_lanes.h"
#include "crypto/primitives.h"
#include "http/json_writer.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"

namespace {

using namespace sluice;

constexpr std::uint32_t batch = 10;
const std::string body(1024, 'x');

http::Request json_batch() {
  const std::vector entries(batch, fmt::format(R"({{"Id":"a","MessageBody":"{}"}})", body));
  return {.method = "POST", .body = fmt::format(R"({{"QueueUrl":"q","Entries":[{}]}})", fmt::join(entries, ","))};
}

void parse_json(benchmark::State& state) {
  const http::Request request = json_batch();
  while (state.KeepRunning()) {
    boost::json::monotonic_resource memory(2 * request.body.size());
    benchmark::DoNotOptimize(
        aws::parse_json_request(sqs::service(), request, "AmazonSQS.SendMessageBatch", &memory).input.size());
  }
}

void write_json(benchmark::State& state) {
  const boost::json::object tree =
      aws::parse_json_request(sqs::service(), json_batch(), "AmazonSQS.SendMessageBatch", {}).input;
  while (state.KeepRunning()) benchmark::DoNotOptimize(http::to_json_text(tree).size());
}

// A body that is itself JSON, with a character to escape in every six.
void write_quoted_json(benchmark::State& state) {
  std::string quoted = body;
  for (std::size_t at = 0; at < quoted.size(); at += 6) quoted[at] = '"';
  const boost::json::value tree = boost::json::array(batch, boost::json::string(quoted));
  while (state.KeepRunning()) benchmark::DoNotOptimize(http::to_json_text(tree).size());
}

void parse_form(benchmark::State& state) {
  http::Request request{.method = "POST", .path = "/", .body = "Action=SendMessageBatch"};
  request.headers.push_back({"Content-Type", "application/x-www-form-urlencoded"});
  for (std::uint32_t entry = 1; entry <= batch; ++entry) {
    request.body += fmt::format("&SendMessageBatchRequestEntry.{}.MessageBody={}", entry, body);
  }
  while (state.KeepRunning()) {
    boost::json::monotonic_resource memory(2 * request.body.size());
    benchmark::DoNotOptimize(
        aws::parse_query_request(sqs::service(), request, aws::parse_form(request, &memory)).input.size());
  }
}

void hash_bodies(benchmark::State& state) {
  const std::vector<std::string_view> bodies(batch, body);
  std::array<Md5Digest, batch> digests{};
  while (state.KeepRunning()) {
    md5_each(bodies, digests);
    benchmark::DoNotOptimize(digests);
  }
}

void hash_for_signature(benchmark::State& state) {
  const std::string text = json_batch().body;
  while (state.KeepRunning()) benchmark::DoNotOptimize(sha256(text));
}

void encrypt_and_decrypt(benchmark::State& state) {
  const std::string key = secure_random_bytes(cipher_key_bytes);
  while (state.KeepRunning()) {
    for (std::uint32_t count = 0; count < batch; ++count) benchmark::DoNotOptimize(unseal(key, seal(key, body)));
  }
}

void sign_and_verify_receipts(benchmark::State& state) {
  const std::string key = secure_random_bytes(16);
  while (state.KeepRunning()) {
    for (Sequence at = 0; at < batch; ++at) benchmark::DoNotOptimize(verify_receipt(sign({.sequence = at}, key), key));
  }
}

void build_frame(benchmark::State& state) {
  FrameBuilder builder(4096);
  while (state.KeepRunning()) {
    builder.begin(1, 0);
    for (Sequence at = 0; at < batch; ++at) builder.add_body(at, body);
    benchmark::DoNotOptimize(builder.seal({.segment = 1}, "facts").bytes().size());
  }
}

// The engine, the shard and a store in memory. Each of the channels has a backlog, and they take turns to send.
template <class NameChannel>
void cycle_messages(benchmark::State& state, const pb::Settings& settings, std::int64_t channels, std::string_view text,
                    NameChannel name_channel) {
  const std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world(*store);
  const QueuePtr queue = world.create("jobs", settings);
  std::int64_t sent = 0;
  const auto send = [&] {
    std::vector<Outgoing> messages(batch);
    for (Outgoing& message : messages) {
      message.channel = name_channel(sent++ % channels);
      message.body.set_text(std::string(text));
    }
    world.finish(world.broker().send(queue, std::move(messages), {}));
  };
  for (std::int64_t filled = 0; filled < 2 * channels; filled += batch) send();
  while (state.KeepRunning()) {
    send();
    std::vector<std::string> receipts;
    for (Delivery& delivery : world.receive(queue, {.limit = batch})) receipts.push_back(std::move(delivery.receipt));
    require(receipts.size() == batch);
    world.finish(world.broker().remove(queue, std::move(receipts), pb::ANY_DELIVERY));
  }
}

void send_receive_delete(benchmark::State& state) {
  cycle_messages(state, plain_settings(), state.range(), body, [](std::int64_t at) { return std::to_string(at); });
}

// A million channels of 10,000 tenants. The bodies are of one byte, so that they do not hide the scheduler's cost.
void serve_tenants(benchmark::State& state, const std::string& separator) {
  pb::Settings settings = plain_settings();
  settings.set_scheduling(pb::Settings::FAIR);
  settings.set_channel_separator(separator);
  cycle_messages(state, settings, 1'000'000, "x",
                 [](std::int64_t at) { return fmt::format("{}/{}", at % 10'000, at / 10'000); });
}

BENCHMARK(parse_json);
BENCHMARK(write_json);
BENCHMARK(write_quoted_json);
BENCHMARK(parse_form);
BENCHMARK(hash_bodies);
BENCHMARK(hash_for_signature);
BENCHMARK(encrypt_and_decrypt);
BENCHMARK(sign_and_verify_receipts);
BENCHMARK(build_frame);
BENCHMARK(send_receive_delete)->Arg(1)->Arg(100'000);
// Enough for every channel to have three turns.
BENCHMARK_CAPTURE(serve_tenants, flat, "")->Iterations(300'000);
BENCHMARK_CAPTURE(serve_tenants, tree, "/")->Iterations(300'000);

}  // namespace

BENCHMARK_MAIN();
