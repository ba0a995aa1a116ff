#pragma once

#include "sqs/address.h"
#include "sqs/call.h"

// A channel's rule and figures, spelled as attributes.

namespace sluice::sqs {

bool is_rule_attribute(std::string_view name);

// Throws on a bad name or value. An empty value unsets.
void write_rule(pb::Rule& rule, const json::object& attributes);

// Changes the rule on the address's selector. Throws on a bad name or value, and then changes nothing.
Task<> set_channel_rule(const Call& call, const Address& address, const json::object& attributes);

// Those that are set.
json::object attributes_of_rule(const pb::Rule& rule);

// Answers the names that are a rule's or a figure's, and returns the others. `All` gives the rule, but no figure, so
// that tools which compare attributes see nothing change.
json::array read_channel_attributes(const Call& call, const Address& address, const pb::Counts& counts,
                                    const json::array& names, json::object& found);

}  // namespace sluice::sqs
