#pragma once

#include <map>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "broker/broker.h"
#include "model/names.h"
#include "server/config/config_file.h"

// The config file's [[queues]]. Both functions throw std::runtime_error naming the file, line and key at fault.

namespace sluice {

struct DeclaredRule {
  Selector selector;
  boost::json::object attributes;
};

struct DeclaredQueue {
  std::string name;
  boost::json::object attributes;  // Keyed by their SQS names.
  boost::json::object tags;
  std::vector<DeclaredRule> rules;

  // Prefixes for error messages, each of the form "file:line: key: ".
  std::string place;
  std::map<std::string, std::string, std::less<>> places_of_attributes;
};

struct Declarations {
  Location here;
  std::vector<DeclaredQueue> queues;
};

// Checks everything that does not depend on the existing queues.
Declarations read_declarations(const ConfigFile& file, const Location& here);

// Creates missing queues and updates those that differ, in one atomic catalog change. It removes nothing.
void apply_declarations(const Declarations& declarations, Broker& broker, Loop& loop);

}  // namespace sluice
