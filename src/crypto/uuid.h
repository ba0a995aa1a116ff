#pragma once

#include <array>
#include <string_view>

#include "base/ids.h"
#include "broker/catalog.h"

namespace sluice::sqs {

struct Uuid {
  std::array<char, 36> characters;

  [[nodiscard]] std::string_view text() const { return {characters.data(), characters.size()}; }
};

// Unique but no secret. It takes no lock, and no system call after a thread's first.
Uuid random_uuid();

// Always the same for one message, and different in every installation. Clients keep these: never change the recipe.
Uuid message_uuid(const Catalog& catalog, MessageId id);

}  // namespace sluice::sqs
