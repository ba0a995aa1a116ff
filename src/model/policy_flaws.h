#pragma once

#include <string>
#include <vector>

namespace sluice {

// Something in a policy that does not do what it seems to.
struct Flaw {
  std::string text;
  bool opens = false;  // It lets through calls that its author meant to stop, so a new policy may not have it.
};

using Flaws = std::vector<Flaw>;

}  // namespace sluice
