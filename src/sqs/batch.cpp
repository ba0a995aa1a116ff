#include "sqs/batch.h"

#include <algorithm>

#include "sqs/characters.h"

namespace sluice::sqs {

Batch::Batch(const Call& call, const json::object& input)
    : call_(call), entries_(list_member(input, "Entries")), successful_(call.memory), failed_(call.memory) {
  if (entries_.empty()) throw Error(errors::empty_batch, "There should be at least one entry in the request.");
  if (entries_.size() > batch_entries_max) {
    throw Error(errors::too_many_entries, "A batch may have at most {} entries. You have sent {}.", batch_entries_max,
                entries_.size());
  }
  decltype(accepted_ids_) ids;
  for (const json::value& entry : entries_) {
    ids.push_back(id_of(entry));
    if (!is_identifier(ids.back())) {
      throw Error(errors::invalid_entry_id, "The Id '{}' is not 1 to 80 letters, digits, hyphens or underscores.",
                  excerpt(ids.back()));
    }
  }
  for (const std::string_view id : ids) {
    if (std::ranges::count(ids, id) > 1) throw Error(errors::entry_ids_not_distinct, "The Id {} is repeated.", id);
  }
}

std::string_view Batch::id_of(const json::value& entry) { return optional_text(entry.get_object(), "Id").value_or(""); }

void Batch::succeed(std::string_view id, json::object result) {
  result.emplace("Id", id);
  successful_.emplace_back(std::move(result));
}

void Batch::fail(std::string_view id, const Error& error) {
  json::object failure = call_.new_object(4);
  failure.emplace("Id", id);
  failure.emplace("SenderFault", error.kind().sender_fault());
  failure.emplace("Code", error.kind().query_code);
  failure.emplace("Message", error.what());
  failed_.emplace_back(std::move(failure));
}

json::object Batch::take_output() {
  json::object output = call_.new_object(2);
  if (!successful_.empty()) output.emplace("Successful", std::move(successful_));
  if (!failed_.empty()) output.emplace("Failed", std::move(failed_));
  return output;
}

}  // namespace sluice::sqs
