#include "broker/receipt.h"

#include <gtest/gtest.h>

namespace sluice {
namespace {

// Clients hold receipts across an upgrade. This one was worked out with OpenSSL's command line.
TEST(Receipt, KeepsItsSpelling) {
  const std::string key = "0123456789abcdef";
  const std::string text = "AQEAAAAAAAAAAgAAAAAAAAADAAAAAAAAAAQAAAAAAAAABQAAAAAAAAAGAAAAAAAAAGp1jRyn0SrW378CPzES0tY";
  EXPECT_EQ(sign({1, 2, 3, from_millis(4), from_millis(5), 6}, key), text);
  EXPECT_EQ(sign(verify_receipt(text, key).value(), key), text);
  EXPECT_FALSE(verify_receipt(text, "0123456789abcdeF"));
}

}  // namespace
}  // namespace sluice
