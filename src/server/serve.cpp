#include "server/serve.h"

#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/oci/stomp/server.h"
#include "async/loop_team.h"
#include "async/thread_pool.h"
#include "crypto/primitives.h"
#include "http/server.h"
#include "server/config/declared_queues.h"
#include "server/core.h"
#include "server/file_plan.h"
#include "server/footprint_watch.h"
#include "server/memory_plan.h"
#include "server/router.h"
#include "server/secrets.h"
#include "server/service_manager.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// Enough cold reads at once to keep a solid-state disk busy.
constexpr std::uint64_t reader_threads_max = 16;

// Each thread has a heap of its own, so a small bound has fewer readers.
unsigned reader_threads(std::uint64_t memory_bound) {
  return std::clamp<std::uint64_t>(memory_bound / (128 << 20), 2, reader_threads_max);
}

// Call it before any thread starts, so that all inherit the mask and only sigwait sees these signals.
sigset_t hold_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Each parked poll holds a connection, and the usual soft limit allows only a thousand.
void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void check_loopback(const net::Listener& listener, const std::string& address) {
  if (listener.loopback()) return;
  throw std::runtime_error(fmt::format(
      "{} is open to other machines; give --config a key from `sluice keygen`, or add --allow-anonymous", address));
}

void warn_of_forbidden_endpoints(const Catalog& catalog, const ServeOptions& options) {
  if (!options.allowed_endpoints.empty()) return;
  const auto is_called = [](const QueuePtr& each) {
    const pb::Subscription& subscription = each->definition().subscription();
    return subscription.protocol() != pb::Subscription::SQS && subscription.state() == pb::Subscription::CONFIRMED;
  };
  if (std::ranges::any_of(catalog.list("", "", queues_max, Catalog::Listed::subscriptions), is_called))
    log_warning("There are subscriptions over HTTP, and without --allow-endpoint every delivery to them fails");
}

// The loops and pools. Each may post to the others, so all stop before any is destroyed.
class Threads {
 public:
  Threads(unsigned loops, unsigned readers)
      : team_(loops),
        readers_("reader", readers),
        signers_("signer", loops),
        recoverers_("recoverer", std::max(loops, readers), ThreadPool::IdleThreads::end) {
    exchange_stack_bytes(1 << 20);  // A stack counts in full toward a limit on data, used or not.
  }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { team_.stop(); }

  [[nodiscard]] const std::vector<EventLoop*>& loops() const { return team_.loops(); }

  Platform platform(const StorageLimits& limits, std::shared_ptr<MemoryBudget> memory, FootprintWatch& watch,
                    Outreach outreach) {
    return {.loops = {loops().begin(), loops().end()},
            .writers = &writers_,
            .readers = &readers_,
            .limits = limits,
            .seed = secure_random_number(),
            .memory = std::move(memory),
            .recoverers = &recoverers_,
            .check_footprint = [&watch] { watch.check(); },
            .signers = &signers_,
            .outreach = std::move(outreach)};
  }

 private:
  LoopTeam team_;
  ThreadPool writers_{"writer", shards_max + 1};
  ThreadPool readers_;
  ThreadPool signers_;
  ThreadPool recoverers_;
};

}  // namespace

void serve(const ServeOptions& options, const ConfigFile& config) {
  const sigset_t signals = hold_signals();
  raise_open_file_limit();
  if (options.log_format == "json") log_as_json();
  if (options.config.empty() && ::access("sluice.toml", F_OK) == 0)
    log_warning("sluice.toml is read only with --config sluice.toml");
  const Declarations declarations =
      read_declarations(config, {options.account, options.region}, net::AllowedEndpoints(options.allowed_endpoints));
  Secrets secrets = read_secrets(options, config);
  const bool guarded = secrets.keys.size() != 0 || options.allow_anonymous;
  const bool may_have_managed_keys = !secrets.master_keys.empty() && !options.memory;
  net::Tls tls;
  tls.use(secrets.certificate);
  const std::shared_ptr<MemoryBudget> memory = plan_memory(options);
  FootprintWatch footprint(*memory);
  net::Admission admission = options.admission;
  admission.capacity = std::make_shared<net::Capacity>(memory, admission.connections_max);
  admission.tls = &tls;

  Threads threads(options.threads, reader_threads(memory->bound));
  http::Server server(threads.loops(), {.listen = options.listen, .admission = admission});
  std::optional<stomp::Server> stomp_server;
  if (!options.stomp_listen.empty()) {
    stomp_server.emplace(threads.loops(), stomp::ServerOptions{.listen = options.stomp_listen, .admission = admission});
  }
  const auto require_loopback = [&] {
    check_loopback(server, options.listen);
    if (stomp_server) check_loopback(*stomp_server, options.stomp_listen);
  };
  if (!guarded && !may_have_managed_keys) require_loopback();  // Before the store is touched, where that is possible.

  const std::unique_ptr<http::Client> client =
      http::make_client(net::AllowedEndpoints(options.allowed_endpoints), options.endpoint_ca_file);
  std::optional<auth::Gate> made_gate;  // It needs the core's catalog, and must outlast the core's shards.
  const Outreach outreach{
      .admits = [&made_gate](std::string_view topic_arn, const Queue& queue,
                             std::string_view channel) { return made_gate->admits(topic_arn, queue, channel); },
      .client = client.get(),
      .posts_max = posts_max()};
  const std::unique_ptr<Core> core =
      start_core(options, threads.loops(), threads.platform(options.storage, memory, footprint, outreach), tls,
                 server.address(), secrets.master_keys);
  Backend& node = core->backend();
  Loop& main_loop = *threads.loops().front();

  auth::Gate& gate = made_gate.emplace(node.catalog(), options.account, options.region, &node.keyring());
  if (!guarded && !gate.enforcing()) require_loopback();
  check_managed_keys(options, secrets.keys, node.catalog());
  install_secrets(std::move(secrets), gate, tls, *core);

  Broker broker(node);
  MoveTasks& move_tasks = core->begin();
  apply_declarations(declarations, broker, node.keyring(), main_loop);
  gate.log_policy_warnings();
  log_obstacles(declarations.topics, declarations.here, node.catalog(), gate);
  warn_of_forbidden_endpoints(node.catalog(), options);
  Router router(broker, move_tasks, gate, options, [&core] { return core->cluster_status(); });
  admission.capacity->keep_files(files_to_keep(options, node.catalog().shard_count()));
  server.start([&router](http::Request& request) { return router.handle(request); });
  if (stomp_server) {
    stomp_server->start(broker, gate);
    log_info(fmt::format("STOMP is on {}", stomp_server->address()));
  }
  const std::string url = fmt::format("{}://{}", tls.certificate() ? "https" : "http", server.address());
  log_info(fmt::format("Keys are {}, encryption is {}, memory is bounded at {} MiB, and the console is at {}/console",
                       gate.enforcing() ? "on" : "off", broker.encrypts() ? "on" : "off", memory->bound >> 20, url));
  log_info(fmt::format("Serving on {} with queues in {}", url,
                       !options.store.empty() ? "PostgreSQL"
                       : options.memory       ? "memory"
                                              : options.data));
  notify_service_manager("READY=1");

  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    try {
      Secrets reloaded = read_secrets(options, ConfigFile(options.config));
      check_reloaded_keys(reloaded.keys, gate, node.catalog());
      install_secrets(std::move(reloaded), gate, tls, *core);
      gate.log_policy_warnings();
      log_info("Reloaded the keys and certificates. Other settings and declared queues take a restart");
    } catch (const std::exception& failure) {
      log_error(fmt::format("Nothing was reloaded: {}", failure.what()));
    }
  }
  log_info("Stopping");
  notify_service_manager("STOPPING=1");
  server.stop();
  if (stomp_server) stomp_server->stop();
}

}  // namespace sluice
