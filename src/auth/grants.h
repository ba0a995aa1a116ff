#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/selector.h"

namespace sluice::auth {

// Any grant on a queue lets its holder inspect it: find it, list it, and read its settings and counts. A grant to view
// gives only that. A grant to manage includes the others.
enum class Permission { inspect, send, receive, manage };

// How a kind of grant is named in the config file, on the command line and in the admin API.
struct GrantKind {
  std::string_view name;
  Permission permission;
  std::string_view help;
};

std::span<const GrantKind> all_grant_kinds();

// Null if there is none.
const GrantKind* find_grant_kind(std::string_view name);

// What is wrong with the text of a grant, or nothing.
std::string check_grant(const std::string& text);

// The queues and topics, or channels of them, on which a key has each permission. Only a bare * covers both kinds.
class Grants {
 public:
  // `text` must pass check_grant(). Throws std::invalid_argument if the key has too many grants on channels.
  void add(Permission permission, std::string_view text);

  // What was added for this permission.
  [[nodiscard]] std::vector<std::string> texts(Permission permission) const;

  // On the whole queue.
  [[nodiscard]] bool allow(Permission permission, std::string_view queue_name) const;

  // By the grants that name channels.
  [[nodiscard]] std::vector<Selector> channels(Permission permission, std::string_view queue_name) const;

  [[nodiscard]] bool name_channels() const { return channel_grants_ != 0; }
  [[nodiscard]] bool manage_everything() const;

  // The names and prefixes of the queues that it may manage whole.
  [[nodiscard]] std::vector<Selector> managed_queues() const;

 private:
  struct Grant {
    Permission permission;
    Selector queues;
    Selector channels;
    std::string text;

    [[nodiscard]] bool on_whole_queues() const { return channels.kind() == Selector::ANY; }
    [[nodiscard]] bool gives(Permission wanted, std::string_view queue_name) const;
  };

  std::vector<Grant> grants_;
  std::size_t channel_grants_ = 0;
};

}  // namespace sluice::auth
