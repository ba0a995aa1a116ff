#pragma once

#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "broker/broker.h"
#include "model/names.h"
#include "server/config/declared_topics.h"

// The config file's [[queues]], and with them its [[topics]]. Both functions throw std::runtime_error naming the file,
// line and key at fault.

namespace sluice {

struct DeclaredRule {
  Selector selector;
  boost::json::object attributes;
};

struct DeclaredQueue : Places {
  std::string name;
  boost::json::object attributes;  // Keyed by their SQS names.
  boost::json::object tags;
  std::vector<DeclaredRule> rules;
};

struct Declarations {
  Location here;
  std::vector<DeclaredQueue> queues;
  std::vector<DeclaredTopic> topics;
};

// Checks everything that does not depend on the existing queues.
Declarations read_declarations(const ConfigFile& file, const Location& here, const net::AllowedEndpoints& allowed);

// Creates missing queues and topics and updates those that differ, in one atomic catalog change, and then does the same
// for subscriptions. It removes nothing.
void apply_declarations(const Declarations& declarations, Broker& broker, Keyring& keyring, Loop& loop);

}  // namespace sluice
