#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/serve_options.h"
#include "sqs/call.h"

// The config file's [[queues]]. Both functions throw std::runtime_error naming the file, line and key at fault.

namespace sluice {

struct DeclaredRule {
  Selector selector;
  boost::json::object attributes;
};

struct DeclaredQueue {
  std::string name;
  boost::json::object attributes;  // As SQS spells them.
  boost::json::object tags;
  std::vector<DeclaredRule> rules;

  // Each is "file:line: key: ", ready for what is wrong there.
  std::string place;
  std::map<std::string, std::string, std::less<>> places_of_attributes;
};

struct Declarations {
  sqs::Options options;
  std::vector<DeclaredQueue> queues;
};

// Checks all that can be checked without the data.
Declarations read_declarations(const ServeOptions& options);

// Creates what is missing and sets what differs, in one change of the catalog or none. It removes nothing.
void apply_declarations(const Declarations& declarations, Broker& broker, Loop& loop);

}  // namespace sluice
