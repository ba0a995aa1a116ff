#include "async/loop.h"

#include "base/check.h"

namespace sluice {
namespace {

thread_local Loop* current_loop = nullptr;

}  // namespace

Loop& Loop::current() {
  require(current_loop != nullptr);
  return *current_loop;
}

void Loop::set_current(Loop* loop) { current_loop = loop; }

}  // namespace sluice
