#pragma once

#include "broker/backend.h"

namespace sluice {

// Passes every call on, and counts those after which a lease may stand that no client knows of.
class WatchedBackend final : public Backend {
 public:
  struct Mishaps {
    std::uint64_t failed_calls = 0;
    std::uint64_t refused_give_backs = 0;
  };

  WatchedBackend(Backend& backend, Mishaps& mishaps, bool skips_give_backs)
      : backend_(backend), mishaps_(mishaps), skips_give_backs_(skips_give_backs) {}

  [[nodiscard]] const Catalog& catalog() const override { return backend_.catalog(); }
  Keyring& keyring() override { return backend_.keyring(); }
  Notary& notary() override { return backend_.notary(); }
  std::uint64_t draw() override { return backend_.draw(); }
  Task<> change_catalog(CatalogEditor edit) override { return backend_.change_catalog(std::move(edit)); }
  [[nodiscard]] MemoryBudget& memory() const override { return backend_.memory(); }

  void submit(pb::Command command, ReplyHandler handler) override {
    const bool gives_back = command.settle().action() == pb::Settle::GIVE_BACK;
    if (gives_back && skips_give_backs_) return handler({});
    if (!gives_back && !command.has_receive()) return backend_.submit(std::move(command), std::move(handler));
    AnswerRoom* room = handler.room();
    auto watch = [&mishaps = mishaps_, handler = std::move(handler)](pb::Reply reply) mutable {
      mishaps.failed_calls += reply.outcome() == pb::UNAVAILABLE;
      for (const pb::Result& result : reply.results()) mishaps.refused_give_backs += result.outcome() != pb::OK;
      handler(std::move(reply));
    };
    backend_.submit(std::move(command), {std::move(watch), room});
  }

 private:
  Backend& backend_;
  Mishaps& mishaps_;
  bool skips_give_backs_;
};

}  // namespace sluice
