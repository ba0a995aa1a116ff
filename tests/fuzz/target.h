#pragma once

#include <map>
#include <string>
#include <string_view>

// Defining one adds it to the program. It is named after its source file, as is the folder of its corpus.
// A finding is a crash, a sanitizer's report, an exception that escapes, or a failed require().
struct FuzzTarget {
  using Run = void (*)(std::string_view input);

  FuzzTarget(const char* name, Run run) { all().emplace(name, run); }

  static std::map<std::string, Run>& all() {
    static std::map<std::string, Run> targets;
    return targets;
  }
};
