#pragma once

#include <string>

#include <pthread.h>

namespace sluice {

// For top and debuggers. Linux keeps 15 characters.
inline void name_this_thread(const std::string& name) {
  pthread_setname_np(pthread_self(), name.substr(0, 15).c_str());
}

}  // namespace sluice
