#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>
#include <unordered_map>

#include "async/task.h"
#include "catalog/catalog.h"
#include "catalog/master_keys.h"
#include "schema/stored/body.pb.h"

namespace sluice {

// A queue's own key, which its channels and hidden queues share.
struct QueueKey {
  QueueId owner = 0;
  std::string secret;
  std::optional<std::string> master_key;  // The owner's master_key setting when this node last checked the wrapping.

  // Encrypts a serialized Body, and returns the bytes to store.
  [[nodiscard]] std::string seal_body(std::string_view body) const;
};

using QueueKeyPtr = std::shared_ptr<const QueueKey>;

// The owners of the keys that seal secrets. No queue has these ids.
constexpr QueueId owner_of_secrets = 0;
constexpr QueueId owner_of_signing_key = ~QueueId{0};

// Encryption at rest. Each queue's key is a record of the catalog, wrapped by a master key. Safe from any loop.
class Keyring {
 public:
  using ChangeCatalog = std::function<Task<>(CatalogEditor edit)>;

  Keyring(const Catalog& catalog, ChangeCatalog change_catalog)
      : catalog_(catalog), change_catalog_(std::move(change_catalog)) {}

  // Switches to these master keys, and rewraps each queue key that belongs under a different one. Returns how many it
  // rewrapped. Throws std::runtime_error, and changes nothing, if they cannot unwrap some key that is in use.
  Task<std::size_t> adopt(MasterKeys masters);

  // From now on, wraps only with the master keys that the other nodes have too, and rewraps as adopt does. Until there
  // is such a key, encryption does not begin. With nullopt, there is no other node to mind.
  Task<std::size_t> share_with(std::optional<Fingerprints> others_keys);

  [[nodiscard]] bool enabled() const { return enabled_.load(std::memory_order_acquire); }

  // Returns the key for this queue's messages, creating it on first use. Call it only when enabled. Throws Refusal.
  Task<QueueKeyPtr> key_for(QueuePtr queue);

  // Parses a stored body, encrypted or not. Returns false if it is damaged, or its key is unavailable.
  [[nodiscard]] bool read_body(const std::string& stored, pb::Body& body);

  // Whether the body's key is in the catalog, under a master key that this node has not been given.
  [[nodiscard]] bool lacks_master_key_for(const std::string& stored) const;

  // Access keys' secrets are sealed under one key of their own, which is wrapped as a queue's is, so that a rotation
  // rewraps one record. Sealing makes that key if need be, and throws InvalidInput unless encryption is enabled.
  [[nodiscard]] std::string seal_secret(CatalogEdit& edit, std::string_view secret,
                                        QueueId owner = owner_of_secrets) const;
  [[nodiscard]] std::optional<std::string> open_secret(std::string_view sealed, QueueId owner = owner_of_secrets) const;

 private:
  std::size_t wrap_all_anew(CatalogEdit& edit, std::shared_ptr<const MasterKeys> masters);
  [[nodiscard]] std::shared_ptr<const MasterKeys> masters() const;
  [[nodiscard]] QueueKeyPtr cached(QueueId owner) const;
  QueueKeyPtr load(QueueId owner, const std::optional<std::string>& master_key);

  const Catalog& catalog_;
  ChangeCatalog change_catalog_;
  std::atomic<bool> enabled_ = false;

  // Only edits of the catalog use these two, and they run one at a time.
  std::optional<Fingerprints> others_keys_;
  MasterKeys wrappers_;

  mutable std::shared_mutex mutex_;
  std::shared_ptr<const MasterKeys> masters_ = std::make_shared<const MasterKeys>();
  std::unordered_map<QueueId, QueueKeyPtr> keys_;
};

// Sets an expiry on a deleted queue's key. Messages that were being moved out of the queue still need it for a while.
void retire_queue_key(CatalogEdit& edit, QueueId owner);

// Call it as the last access key is erased, so that the catalog no longer needs a master key for them.
void erase_key_of_secrets(CatalogEdit& edit);

}  // namespace sluice
