#include "crypto/md5_lanes.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/random.h"
#include "crypto/primitives.h"

namespace sluice {
namespace {

TEST(Md5Lanes, AgreesWithOpenSslAtEveryLengthAroundTheBlockEdges) {
  Random random(1);
  for (std::size_t shortest = 0; shortest < 200; ++shortest) {
    std::vector<std::string> texts(1 + shortest % 21);
    for (std::size_t at = 0; at < texts.size(); ++at) {
      texts[at].resize(shortest + at * random.below(9));
      for (char& byte : texts[at]) byte = static_cast<char>(random.next());
    }
    std::vector<Md5Digest> digests(texts.size());
    md5_each(std::vector<std::string_view>(texts.begin(), texts.end()), digests);
    for (std::size_t at = 0; at < texts.size(); ++at) {
      ASSERT_EQ(std::string(digests[at].begin(), digests[at].end()), md5(texts[at])) << texts[at].size() << " bytes";
    }
  }
}

}  // namespace
}  // namespace sluice
