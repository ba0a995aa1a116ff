#pragma once

#include <memory>

#include "store/log.h"

namespace sluice {

// Keeps frames for as long as the store lives. A log opened again under the same name recovers them.
std::unique_ptr<Store> open_memory_store();

}  // namespace sluice
