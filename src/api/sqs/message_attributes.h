#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "schema/body.pb.h"
#include "sqs/call.h"

namespace sluice::sqs {

using MessageAttributes = google::protobuf::RepeatedPtrField<pb::Attribute>;

// What a map of attributes adds to its message's size, valid or not.
std::size_t size_as_sent(const json::object& attributes);

// Sorted by name, with the values as sent. Throws unless the names and types are valid and each has its value.
MessageAttributes parse_message_attributes(const json::object& attributes);

// Throws if a Number is not one.
void normalize_numbers(MessageAttributes& attributes);

// Drops those that no item of a receive's MessageAttributeNames selects.
void keep_selected(MessageAttributes& attributes, const json::array& filter);

json::object to_json(const Call& call, const MessageAttributes& attributes);

// Raw, over attributes sorted by name. Empty if there are none.
std::string md5_of(const MessageAttributes& attributes);

}  // namespace sluice::sqs
