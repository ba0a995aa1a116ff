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
    for (const json::value& entry : entries_) {
      try {
        requests.push_back(read_entry(entry.get_object()));
        accepted_ids_.push_back(id_of(entry));
      } catch (const Error& error) {
        fail(id_of(entry), error);
      }
    }
    return requests;
  }

  // The action's output. `describe(index)` gives the output for what read() put at that index, or throws its error.
  template <class Describe>
  json::object report(Describe describe) {
    successful_.reserve(accepted_ids_.size());
    for (std::size_t index = 0; index < accepted_ids_.size(); ++index) {
      try {
        succeed(accepted_ids_[index], describe(index));
      } catch (const Error& error) {
        fail(accepted_ids_[index], error);
      }
    }
    return take_output();
  }

 private:
  static std::string_view id_of(const json::value& entry);

  void succeed(std::string_view id, json::object result);
  void fail(std::string_view id, const Error& error);
  json::object take_output();

  const Call& call_;
  const json::array& entries_;
  boost::container::static_vector<std::string_view, batch_entries_max> accepted_ids_;
  json::array successful_;
  json::array failed_;
};

}  // namespace sluice::sqs
