#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "api/aws/input.h"
#include "model/limits.h"
#include "schema/stored/body.pb.h"

namespace sluice::aws {

using MessageAttributes = google::protobuf::RepeatedPtrField<pb::Attribute>;

// What a map of attributes adds to its message's size, valid or not.
std::size_t size_as_sent(const json::object& attributes);

// Sorted by name, with the values as sent. Throws unless the names and types are valid and each has its value.
MessageAttributes parse_message_attributes(const json::object& attributes,
                                           std::size_t count_max = message_attributes_max);

// These throw if a Number is not one.
void check_number(const pb::Attribute& attribute);
void normalize_numbers(MessageAttributes& attributes);

// Whether a trace header is short enough to keep, and fit for XML.
bool is_storable_trace(std::string_view header);

// Keeps the request's X-Amzn-Trace-Id, if it has one that is storable.
void store_request_trace(const Call& call, pb::Body& body);

// Removes the attributes that `filter`, a receive's MessageAttributeNames, does not select.
void keep_selected(MessageAttributes& attributes, const json::array& filter);

json::object to_json(const Call& call, const MessageAttributes& attributes);

// The raw MD5 of the attributes, which must be sorted by name. Empty if there are none.
std::string md5_of(const MessageAttributes& attributes);

}  // namespace sluice::aws
