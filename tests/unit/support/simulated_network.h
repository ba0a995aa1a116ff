#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "cluster/membership/membership.h"
#include "cluster/transport/peer_session.h"

namespace sluice {

// Streams of bytes between named hosts, which arrive late, in pieces, or not at all.
class SimulatedNetwork {
  struct Flow;

 public:
  // One node's place on the network.
  class Port final : public cluster::Network {
   public:
    Port(SimulatedNetwork& network, std::string name, std::vector<Loop*> loops)
        : network_(network), name_(std::move(name)), loops_(std::move(loops)) {}

    [[nodiscard]] std::string address() const override { return name_; }

    std::unique_ptr<cluster::Stream> dial(Loop& loop, const std::string& address) override {
      const auto out = network_.add_flow({.from = name_, .to = address, .listener = address});
      const auto back = network_.add_flow({.from = address, .to = name_, .listener = address});
      const auto listener = network_.listeners_.find(address);
      if (listener == network_.listeners_.end() || network_.refusing.contains(address) ||
          network_.dead_.contains(name_)) {
        back->failure = "Connection refused";
      } else {
        listener->second->accept(out, back);
      }
      return std::make_unique<End>(network_, loop, back, out);
    }

    void listen(const cluster::PeerService& service) override {
      service_ = &service;
      if (!network_.dead_.contains(name_)) network_.listeners_[name_] = this;
    }

    Task<> stop_listening() override {
      network_.listeners_.erase(name_);
      for (const auto& each : sessions_) {
        if (const auto session = each.lock()) session->say_goodbye();
      }
      std::function<bool()> all_gone = [this] {
        return std::ranges::all_of(sessions_, [](const auto& session) { return session.expired(); });
      };
      co_await cluster::wait_until(all_gone);
    }

   private:
    void accept(const std::shared_ptr<Flow>& in, const std::shared_ptr<Flow>& out) {
      Loop& loop = *loops_[network_.random_.below(loops_.size())];
      const auto session =
          std::make_shared<cluster::PeerSession>(loop, std::make_unique<End>(network_, loop, in, out), *service_);
      std::erase_if(sessions_, [](const auto& each) { return each.expired(); });
      sessions_.push_back(session);
      loop.post([session] { session->start(); });
    }

    SimulatedNetwork& network_;
    const std::string name_;
    const std::vector<Loop*> loops_;
    const cluster::PeerService* service_ = nullptr;
    std::vector<std::weak_ptr<cluster::PeerSession>> sessions_;
  };

  // `loop` carries the bytes, and is never paused.
  SimulatedNetwork(Loop& loop, std::uint64_t seed) : loop_(loop), random_(seed) {}

  // Breaks every connection to this host, and those from it if asked. What was on its way is lost.
  void reset(const std::string& host, bool outgoing_too) {
    for (const auto& each : flows_) {
      const auto flow = each.lock();
      if (!flow || (outgoing_too ? flow->from != host && flow->to != host : flow->listener != host)) continue;
      flow->under_way.clear();
      flow->failure = "Connection reset by peer";
      flow->wake();
    }
  }

  // For good, as a name is never used again.
  void kill(const std::string& host) {
    dead_.insert(host);
    listeners_.erase(host);
    reset(host, true);
  }

  Millis latency_max{2};
  std::set<std::string> refusing;
  std::set<std::pair<std::string, std::string>> blocked;  // From and to. The bytes wait, as TCP would repeat them.

 private:
  // One direction of a connection.
  struct Flow {
    void wake() {
      if (on_arrival) std::exchange(on_arrival, nullptr)();
    }

    std::string from;
    std::string to;
    std::string listener;  // One of those two.
    std::string under_way;
    bool ending = false;
    bool travelling = false;
    std::string arrived;
    std::string failure;  // What the reader gets after all that has arrived.
    Job on_arrival;
  };

  class End final : public cluster::Stream {
   public:
    End(SimulatedNetwork& network, Loop& loop, std::shared_ptr<Flow> in, std::shared_ptr<Flow> out)
        : network_(network), loop_(loop), in_(std::move(in)), out_(std::move(out)) {}

    void read_some(std::span<char> room, Completion done) override {
      in_->on_arrival = [this, room, done = std::move(done)]() mutable {
        loop_.post([this, room, done = std::move(done)]() mutable {
          const std::size_t count = in_->arrived.copy(room.data(), room.size());
          in_->arrived.erase(0, count);
          done(count == 0 ? std::string(in_->failure) : "", count);
        });
      };
      if (!in_->arrived.empty() || !in_->failure.empty()) in_->wake();
    }

    void write_some(std::string_view bytes, Completion done) override {
      if (out_->failure.empty()) out_->under_way += bytes;
      network_.carry(out_);
      loop_.post([done = std::move(done), count = bytes.size()]() mutable { done("", count); });
    }

    void close() override {
      out_->ending = true;
      network_.carry(out_);
      in_->arrived.clear();
      in_->under_way.clear();
      in_->failure = "closed";
      in_->wake();
    }

    [[nodiscard]] bool is_open() const override { return !out_->ending; }
    [[nodiscard]] std::size_t unsent_bytes() const override { return 0; }
    [[nodiscard]] std::size_t lost_bytes() const override { return 0; }
    [[nodiscard]] std::string session_secret() const override { return {}; }

   private:
    SimulatedNetwork& network_;
    Loop& loop_;
    std::shared_ptr<Flow> in_;
    std::shared_ptr<Flow> out_;
  };

  std::shared_ptr<Flow> add_flow(Flow added) {
    flows_.remove_if([](const auto& each) { return each.expired(); });
    auto flow = std::make_shared<Flow>(std::move(added));
    flows_.push_back(flow);
    return flow;
  }

  void carry(const std::shared_ptr<Flow>& flow) {
    if (!flow->failure.empty() || std::exchange(flow->travelling, true)) return;
    const bool waits = blocked.contains({flow->from, flow->to});
    loop_.run_at(loop_.now() + (waits ? Millis{200} : Millis(random_.below(latency_max.count() + 1))), [this, flow] {
      flow->travelling = false;
      if (blocked.contains({flow->from, flow->to})) return carry(flow);
      const std::size_t piece = random_.below(8) == 0 ? flow->under_way.size() / 2 : flow->under_way.size();
      flow->arrived += flow->under_way.substr(0, piece);
      flow->under_way.erase(0, piece);
      if (!flow->under_way.empty()) carry(flow);
      if (flow->under_way.empty() && flow->ending && flow->failure.empty()) flow->failure = "End of file";
      if (!flow->arrived.empty() || !flow->failure.empty()) flow->wake();
    });
  }

  Loop& loop_;
  Random random_;
  std::map<std::string, Port*> listeners_;
  std::set<std::string> dead_;
  std::list<std::weak_ptr<Flow>> flows_;
};

}  // namespace sluice
