#pragma once

#include <cstdint>
#include <functional>
#include <streambuf>
#include <string>

namespace sluice::client {

// Gives `take` each line that is not blank, and its number, without its ending or a byte-order mark. Calls `idle`
// before it waits for input. Throws std::runtime_error at a line that cannot be a message.
void read_message_lines(std::streambuf& input, const std::function<void(std::string, std::uint64_t)>& take,
                        const std::function<void()>& idle);

// Why this cannot be a message's body; empty if it can.
std::string check_body(const std::string& text);

}  // namespace sluice::client
