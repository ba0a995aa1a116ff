#include "base/check.h"

#include <cstdio>
#include <cstdlib>

namespace sluice {

void fail_check(std::source_location at) {
  std::fprintf(stderr, "%s:%u: check failed in %s\n", at.file_name(), at.line(), at.function_name());
  std::abort();
}

}  // namespace sluice
