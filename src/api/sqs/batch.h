#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "sqs/call.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/limits.h"

namespace sluice::sqs {

// The entries of a batch action, each of which succeeds or fails alone: call read, then the broker, then report.
class Batch {
 public:
  // Throws if the number of entries or their ids fail the whole request.
  Batch(const Call& call, const json::object& input);

  [[nodiscard]] const json::array& entries() const { return entries_; }

  // What `read_entry` makes of each entry. One for which it throws has failed, and is left out.
  template <class Read>
  auto read(Read read_entry) {
    std::vector<std::invoke_result_t<Read, const json::object&>> requests;
    requests.reserve(entries_.size());
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      try {
        requests.push_back(read_entry(entries_[index].get_object()));
        accepted_ids_.push_back(ids_[index]);
      } catch (const Error& error) {
        fail(ids_[index], error);
      }
    }
    return requests;
  }

  // Writes the entries that succeeded, and returns the rest of the action's output. For what read() put at an index,
  // `check(index)` throws its error, and otherwise `describe(index)` adds its members to the call's result.
  template <class Check, class Describe>
  json::object report(Check check, Describe describe) {
    for (std::size_t index = 0; index < accepted_ids_.size(); ++index) {
      try {
        check(index);
      } catch (const Error& error) {
        fail(accepted_ids_[index], error);
        continue;
      }
      call_.result->begin_entry("Successful");
      describe(index);
      call_.result->add_plain("Id", accepted_ids_[index]);
      call_.result->end_entry();
    }
    return take_failures();
  }

 private:
  using Ids = boost::container::static_vector<std::string_view, batch_entries_max>;

  void fail(std::string_view id, const Error& error);
  json::object take_failures();

  const Call& call_;
  const json::array& entries_;
  Ids ids_;  // They need no escaping.
  Ids accepted_ids_;
  json::array failed_;
};

}  // namespace sluice::sqs
