#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>
#include <unordered_map>

#include "base/task.h"
#include "broker/catalog.h"
#include "broker/master_keys.h"
#include "schema/body.pb.h"

namespace sluice {

class Backend;

// A queue's own key, which its channels and hidden queues share.
struct QueueKey {
  QueueId owner = 0;
  std::string secret;
  std::optional<std::string> master_key;  // The owner's setting when this node last saw to the wrapping, if it has.

  // Makes what is stored of a serialized Body.
  [[nodiscard]] std::string seal_body(std::string_view body) const;
};

using QueueKeyPtr = std::shared_ptr<const QueueKey>;

// Encryption at rest. Each queue's key is a record of the catalog, wrapped by a master key. Safe from any loop.
class Keyring {
 public:
  explicit Keyring(Backend& backend) : backend_(backend) {}

  // Uses these from now on, and wraps every queue's key anew where another master key should hold it. Returns how many
  // it wrapped. Throws std::runtime_error, and changes nothing, if they cannot unwrap some queue's key.
  Task<std::size_t> adopt(MasterKeys masters);

  [[nodiscard]] bool enabled() const { return enabled_.load(std::memory_order_acquire); }

  // The key for what is put in this queue, made on first use. Call it only when enabled. Throws Refusal.
  Task<QueueKeyPtr> key_for(QueuePtr queue);

  // Parses a stored body, sealed or not. False if it is damaged, or its key is not to be had.
  [[nodiscard]] bool read_body(const std::string& stored, pb::Body& body);

 private:
  [[nodiscard]] std::shared_ptr<const MasterKeys> masters() const;
  [[nodiscard]] QueueKeyPtr cached(QueueId owner) const;
  QueueKeyPtr load(QueueId owner, const std::optional<std::string>& master_key);

  Backend& backend_;
  std::atomic<bool> enabled_ = false;
  mutable std::shared_mutex mutex_;
  std::shared_ptr<const MasterKeys> masters_ = std::make_shared<const MasterKeys>();
  std::unordered_map<QueueId, QueueKeyPtr> keys_;
};

// The key of a deleted queue is kept a while, for messages that were on their way out of it.
void retire_queue_key(CatalogEdit& edit, QueueId owner);

}  // namespace sluice
