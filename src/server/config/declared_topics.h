#pragma once

#include <optional>
#include <string>
#include <vector>

#include "auth/gate.h"
#include "broker/broker.h"
#include "model/names.h"
#include "net/allowed_endpoints.h"
#include "server/config/attribute_keys.h"

// The config file's [[topics]]. Everything here throws std::runtime_error naming the file, line and key at fault.

namespace sluice {

struct DeclaredSubscription : Places {
  pb::Subscription::Protocol protocol = pb::Subscription::SQS;
  std::string endpoint;            // As Subscribe takes it, with any password.
  boost::json::object attributes;  // Keyed by their SNS names.
};

struct DeclaredTopic : Places {
  std::string name;  // Without its mark.
  boost::json::object attributes;
  boost::json::object tags;
  std::vector<DeclaredSubscription> subscriptions;
};

// Checks everything that does not depend on the existing queues and topics. It may look up the endpoints' hosts.
std::vector<DeclaredTopic> read_declared_topics(const ConfigFile& file, const Location& here,
                                                const net::AllowedEndpoints& allowed);

// Creates or updates the topics, in the edit that has the declared queues. Their subscriptions need a later edit, so
// this also tries those out: a mistake then changes nothing.
void put_declared_topics(const std::vector<DeclaredTopic>& topics, const Location& here, CatalogEdit& edit);

// Once that edit is committed. Returns how many it created or changed.
Task<int> put_declared_subscriptions(const std::vector<DeclaredTopic>& topics, const Location& here, Broker& broker,
                                     Keyring& keyring, pb::Actor actor);

// On a server with keys, a queue takes no delivery until its policy says so.
void log_obstacles(const std::vector<DeclaredTopic>& topics, const Location& here, const Catalog& catalog,
                   const auth::Gate& gate);

}  // namespace sluice
