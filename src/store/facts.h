#pragma once

#include <string_view>

#include <google/protobuf/arena.h>

#include "base/check.h"
#include "schema/stored/facts.pb.h"
#include "store/too_new.h"

namespace sluice {

// Throws StoreTooNew if a fact is of an unknown kind.
inline void require_known_kinds(const pb::Facts& facts, std::string_view where) {
  for (const pb::Fact& fact : facts.facts()) {
    if (fact.kind_case() == pb::Fact::KIND_NOT_SET) throw StoreTooNew(fmt::format("a fact in {}", where));
  }
}

// Parses the facts of a shard's frame. The frame must have passed its checksum.
inline const pb::Facts& parse_facts(std::string_view bytes, google::protobuf::Arena& arena) {
  pb::Facts& facts = *google::protobuf::Arena::CreateMessage<pb::Facts>(&arena);
  require(facts.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  require_known_kinds(facts, "a shard's log");
  return facts;
}

}  // namespace sluice
