#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

// The token that confirms a subscription. It is authenticated and not stored, so any number of them can be valid.

namespace sluice::sns {

struct Token {
  QueueId subscription = 0;
  Instant expires_at;
  bool restores = false;  // It came with an UnsubscribeConfirmation, and can undo that.
};

// In hex.
std::string write_token(const Catalog& catalog, const Token& token);

// Nullopt unless this installation wrote it. It may have expired.
std::optional<Token> read_token(const Catalog& catalog, std::string_view text);

}  // namespace sluice::sns
