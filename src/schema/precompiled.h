#pragma once

// What nearly every folder above this one reads. The build compiles it once, and no file includes it.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <coroutine>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/any_invocable.h>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "schema/stored/audit.pb.h"
#include "schema/stored/body.pb.h"
#include "schema/stored/catalog.pb.h"
#include "schema/stored/facts.pb.h"
#include "schema/wire/calls.pb.h"
