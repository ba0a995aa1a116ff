#pragma once

#include <span>
#include <string_view>

#include "model/attribute.h"
#include "schema/stored/settings.pb.h"

// The one table of what a channel rule can set. The APIs, the config file, the command line and the console read it.

namespace sluice {

struct RuleAttribute {
  std::string_view name;  // The command line's flag and the config file's key are derived from it.
  Codec<pb::Rule> codec;
  void (pb::Rule::*clear)();
  std::string_view help;  // The flag's help text.
  FormField form;
  std::string_view when_unset = "no limit";
  std::string_view summary;  // For the console's lists. {} is the value, and {size} the value as a byte size.
  FormatLevel level = first_format_level;  // The format level that introduced it.
};

std::span<const RuleAttribute> all_rule_attributes();
bool is_rule_attribute(std::string_view name);

// Throws InvalidInput on a bad name or value. An empty value unsets.
void write_rule(pb::Rule& rule, const json::object& attributes);

// Returns the attributes that are set.
json::object attributes_of_rule(const pb::Rule& rule);

}  // namespace sluice
