#include "model/policy_clauses.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/check.h"
#include "model/characters.h"

namespace sluice {
namespace {

Flaw flaw_in(const Clause& clause, std::string_view value, std::string_view what, bool opens = false) {
  return {fmt::format("{} {} {}", clause.name, excerpt(value), what), opens};
}

std::vector<std::string> arn_parts(const std::string& text) { return absl::StrSplit(text, ':'); }

bool has_only(std::string_view text, bool (*usual)(unsigned char), std::string_view others) {
  return !text.empty() &&
         std::ranges::all_of(text, [&](char one) { return usual(one) || others.find(one) != std::string_view::npos; });
}

// Reads an account, a key's id with or without "user/", or an ARN of either. Any part may have wildcards.
std::optional<Principals::Keys> guess_keys(const std::string& value) {
  if (is_account(value)) return Principals::Keys{value, value, "*"};
  const std::vector<std::string> parts = arn_parts(value);
  const bool is_arn = parts.size() == 6 && parts[0] == "arn" && parts[2] == "iam";
  if (!is_arn && parts.size() != 1) return std::nullopt;
  Principals::Keys keys{value, is_arn ? parts[4] : "*", parts.back()};
  if (keys.id.starts_with("user/")) {
    keys.id.erase(0, keys.id.find('/') + 1);
  } else if (is_arn) {
    if (keys.id != "root" && keys.id != "*") return std::nullopt;
    keys.id = "*";
  }
  const bool sound =
      has_only(keys.id, absl::ascii_isalnum, "-_.@*?") &&
      (has_wildcard(keys.account) ? has_only(keys.account, absl::ascii_isdigit, "*?") : is_account(keys.account));
  return sound ? std::optional(keys) : std::nullopt;
}

bool is_spelled_exactly(const Principals::Keys& keys) {
  return is_account(keys.spelling) ||
         (!has_wildcard(keys.spelling) && keys.spelling.starts_with(fmt::format("arn:aws:iam::{}:", keys.account)));
}

bool includes(const Principals::Keys& keys, const Identity& caller) {
  return caller.is_signed() && fits_pattern(keys.account, caller.account) && fits_pattern(keys.id, caller.key_id);
}

// How far a policy's say over an action goes.
enum class Say { none, deny, allow_keys, allow_anyone };

struct KnownAction {
  std::string_view name;
  Say say;
  bool has_batch = false;
};

// A policy can give access to a queue's messages, but only a key's grants can allow configuring the queue.
constexpr auto known_actions = std::to_array<KnownAction>({
    {"SendMessage", Say::allow_anyone, true},
    {"ReceiveMessage", Say::allow_anyone},
    {"DeleteMessage", Say::allow_anyone, true},
    {"ChangeMessageVisibility", Say::allow_anyone, true},
    {"GetQueueAttributes", Say::allow_anyone},
    {"GetQueueUrl", Say::allow_anyone},
    {"ListDeadLetterSourceQueues", Say::allow_anyone},
    {"ListMessageMoveTasks", Say::allow_anyone},
    {"PurgeQueue", Say::allow_anyone},
    {"ListQueueTags", Say::allow_keys},
    {"AddPermission", Say::deny},
    {"CancelMessageMoveTask", Say::deny},
    {"DeleteQueue", Say::deny},
    {"RemovePermission", Say::deny},
    {"SetQueueAttributes", Say::deny},
    {"StartMessageMoveTask", Say::deny},
    {"TagQueue", Say::deny},
    {"UntagQueue", Say::deny},
    {"CreateQueue", Say::none},
    {"ListQueues", Say::none},
});
static_assert(2 * known_actions.size() <= Actions::Set().size());

constexpr std::string_view action_prefix = "sqs:";

// To the letter, an action has the prefix sqs: and stands for its batch too, which has no name of its own.
Actions::Set actions_named(const std::string& value, bool to_the_letter) {
  static const auto spellings = [] {
    std::array<std::string, known_actions.size()> all;
    for (std::size_t at = 0; at < all.size(); ++at) {
      all[at] = absl::AsciiStrToLower(fmt::format("{}{}Batch", action_prefix, known_actions[at].name));
    }
    return all;
  }();
  const std::string pattern = absl::AsciiStrToLower(value);
  const auto fits = [&](std::string_view name) {
    return fits_pattern(pattern, name) || (!to_the_letter && fits_pattern(pattern, name.substr(action_prefix.size())));
  };
  Actions::Set named;
  for (std::size_t at = 0; at < known_actions.size(); ++at) {
    const std::string_view batch = spellings[at];
    named[2 * at] = fits(batch.substr(0, action_prefix.size() + known_actions[at].name.size()));
    named[2 * at + 1] = known_actions[at].has_batch && (named[2 * at] || (!to_the_letter && fits(batch)));
  }
  return named;
}

Actions::Set actions_with(Say least) {
  Actions::Set found;
  for (std::size_t at = 0; at < known_actions.size(); ++at) {
    found[2 * at] = known_actions[at].say >= least;
    found[2 * at + 1] = found[2 * at] && known_actions[at].has_batch;
  }
  return found;
}

// A policy belongs to one queue, so that queue's name says enough, whatever region, account or partition it is given.
bool means_queue(const std::string& value, std::string_view queue_name) {
  const std::vector<std::string> parts = arn_parts(value);
  const bool is_arn = parts.size() == 6 && parts[0] == "arn" && fits_pattern(parts[2], "sqs");
  return (is_arn || parts.size() == 1) && fits_pattern(parts.back(), queue_name);
}

// The channels of this queue that a value of a Deny names. Those of q.fifo may be q~channel.fifo or q.fifo~channel.
std::optional<Selector> read_denied_channels(const Clause& clause, const std::string& value,
                                             std::string_view queue_name, Flaws& flaws) {
  const std::size_t mark = value.find(channel_mark);
  if (mark == std::string::npos) return std::nullopt;
  const std::string queue = value.substr(0, mark);
  std::string_view text = std::string_view(value).substr(mark + 1);
  if (is_fifo_name(queue_name) && !is_fifo_name(queue)) {
    if (is_fifo_name(text)) text.remove_suffix(fifo_suffix.size());
    if (!means_queue(queue + std::string(fifo_suffix), queue_name)) return std::nullopt;
  } else if (!means_queue(queue, queue_name)) {
    return std::nullopt;
  }

  const std::size_t wildcard = text.find_first_of("*?");
  const std::string_view literal = text.substr(0, wildcard);
  if (wildcard != 0 && !is_channel_id(literal)) {
    flaws.push_back(flaw_in(clause, value, "names no channel: give 1 to 256 bytes with no control character", true));
    return std::nullopt;
  }
  if (literal.find('%') != std::string_view::npos) {
    flaws.push_back(flaw_in(clause, value, "has a % that is taken as it is, since an ARN is not percent-encoded"));
  }
  if (wildcard == std::string_view::npos) return exact_selector(literal);
  // A stored policy must load, and then denies more than was meant rather than less.
  if (text.substr(wildcard) != "*") {
    flaws.push_back(flaw_in(clause, value, "has a wildcard among its channels that is not a final *", true));
  }
  return parse_selector(std::string(literal) + '*');
}

}  // namespace

Principals::Principals(const Clause& clause, const Location& here, Flaws& flaws) : negated_(clause.negated) {
  if (!clause.values) {
    everyone_ = clause.denies;
    flaws.push_back({clause.denies ? "it has no Principal, and is taken to deny everyone"
                                   : "it has no Principal, so it allows nobody"});
    return;
  }
  everyone_ = *clause.values == "*";
  if (!everyone_ && !clause.values->is_object()) {
    throw std::invalid_argument(fmt::format("{} must be \"*\" or an object", clause.name));
  }
  const std::size_t flaws_before = flaws.size();
  for (const auto& kind : everyone_ ? boost::json::object() : clause.values->get_object()) {
    const std::string_view name = kind.key();
    if (name == "AWS") {
      for (const std::string& value : read_values(kind.value(), clause.name)) add(value, clause, here, flaws);
    } else if (name == "Federated" || name == "CanonicalUser") {
      flaws.push_back(flaw_in(clause, name, "names nobody, since only keys sign in here", clause.restricts()));
    } else if (name != "Service") {
      throw std::invalid_argument(fmt::format("{} is no kind of principal", name));
    }
  }
  if (negated_ && everyone_) flaws.push_back({"NotPrincipal * leaves nobody", clause.denies});
  if (negated_ || everyone_ || !keys_.empty() || flaws.size() != flaws_before) return;
  if (clause.values->get_object().contains("Service")) {
    flaws.push_back({"its Principal is a Service, and none calls this server"});
  } else {
    flaws.push_back({"its Principal is empty", clause.denies});
  }
}

void Principals::add(const std::string& value, const Clause& clause, const Location& here, Flaws& flaws) {
  if (value == "*") {
    everyone_ = true;
    return;
  }
  const std::optional<Keys> keys = guess_keys(value);
  if (!keys || (!is_spelled_exactly(*keys) && !clause.restricts())) {
    constexpr std::string_view wanted = "names nobody: give *, an account, or arn:aws:iam::<account>:user/<key id>";
    return flaws.push_back(flaw_in(clause, value, wanted, clause.restricts()));
  }
  if (!clause.denies && !clause.negated && keys->account == here.account && keys->id == "*") {
    return flaws.push_back(flaw_in(clause, value, "is the server's own account, whose keys only grants can allow"));
  }
  if (!is_spelled_exactly(*keys)) {
    const std::string meaning = fmt::format("arn:aws:iam::{}:user/{}", keys->account, keys->id);
    flaws.push_back(flaw_in(clause, value, "is taken to mean every key that fits " + excerpt(meaning)));
  }
  keys_.push_back(*keys);
}

bool Principals::cover(const Identity& caller) const {
  return (everyone_ || std::ranges::any_of(keys_, [&](const Keys& keys) { return includes(keys, caller); })) !=
         negated_;
}

std::optional<std::string> Principals::find_stranger(const KeySearch& any_key) const {
  for (const Keys& named : keys_) {
    const std::string prefix = named.id.substr(0, named.id.find_first_of("*?"));
    if (!any_key(prefix, [&](const Identity& key) { return includes(named, key); })) return named.spelling;
  }
  return std::nullopt;
}

Actions::Actions(const Clause& clause, Flaws& flaws) : denies_(clause.denies) {
  const std::vector<std::string> values = read_values(*clause.values, clause.name);
  Set spelled;
  for (const std::string& value : values) spelled |= actions_named(value, true);
  covered_ = spelled;
  for (const std::string& value : values) {
    const Set meant = actions_named(value, false);
    if (meant.none()) {
      flaws.push_back(flaw_in(clause, value, "is no action of SQS", clause.restricts()));
    } else if ((meant & ~spelled).any()) {
      if (clause.restricts()) covered_ |= meant;
      const std::string_view effect = clause.restricts() ? "is taken as it is meant, but" : "names nothing, since";
      flaws.push_back(
          flaw_in(clause, value, fmt::format("{} a policy's actions start with sqs: and have no Batch form", effect)));
    }
  }
  if (clause.negated) covered_.flip();
  covered_ &= actions_with(denies_ ? Say::deny : Say::allow_keys);
  if (covered_.any()) return;
  flaws.push_back(
      {fmt::format("its {} leaves no action that a queue's policy can {}", clause.name, denies_ ? "deny" : "allow"),
       denies_});
}

bool Actions::cover(PolicyAction action, const Identity& caller) const {
  const auto* known = std::ranges::find(known_actions, action.name, &KnownAction::name);
  require(known != known_actions.end());
  const bool reaches = denies_ || caller.is_signed() || known->say == Say::allow_anyone;
  return reaches && covered_[2 * static_cast<std::size_t>(known - known_actions.begin()) + (action.batch ? 1 : 0)];
}

Resources read_resources(const Clause& resources, const Location& here, std::string_view queue_name, Flaws& flaws) {
  if (!resources.values) return {.whole_queue = true};
  const std::vector<std::string> values = read_values(*resources.values, resources.name);
  const std::string arn = queue_arn(here, queue_name);
  const bool spelled = std::ranges::any_of(values, [&](const std::string& one) { return fits_pattern(one, arn); });
  const auto meant = std::ranges::find_if(values, [&](const std::string& one) { return means_queue(one, queue_name); });
  const bool guessed = !spelled && meant != values.end() && resources.restricts();
  if (guessed) flaws.push_back(flaw_in(resources, *meant, "is taken to mean this queue, " + arn));

  Resources named{.whole_queue = (spelled || guessed) != resources.negated};
  const bool may_name_channels = resources.denies && !resources.negated;
  if (may_name_channels && !named.whole_queue) {
    for (const std::string& value : values) {
      if (auto channels = read_denied_channels(resources, value, queue_name, flaws)) {
        named.channels.push_back(std::move(*channels));
      }
    }
  }
  const auto channel = std::ranges::find_if(values, is_channel_name);
  if (!spelled && !guessed && !may_name_channels && channel != values.end()) {
    flaws.push_back(flaw_in(resources, *channel, "names a channel, which only the Resource of a Deny can do",
                            resources.restricts()));
  } else if (!named.whole_queue && named.channels.empty()) {
    flaws.push_back({fmt::format("its {} leaves out this queue, {}", resources.name, arn), resources.denies});
  }
  return named;
}

}  // namespace sluice
