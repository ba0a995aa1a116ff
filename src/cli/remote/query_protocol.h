#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

// SNS speaks only AWS's Query protocol. These let the commands use JSON for it, as they do for SQS.

namespace sluice::remote {

std::string percent_encode(std::string_view text);

// The form body of a request. An array is a list, and an object whose name ends in Attributes is a map.
std::string sns_form(std::string_view action, const boost::json::object& input);

// The children of the document's root, in which a list is an array, a map is an object, and an empty element is null.
// Nullopt if the text is not such a document.
std::optional<boost::json::object> parse_query_answer(const std::string& text);

}  // namespace sluice::remote
