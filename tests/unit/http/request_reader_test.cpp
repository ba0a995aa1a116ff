#include "http/request_reader.h"

#include <string>

#include <gtest/gtest.h>

namespace sluice::http {
namespace {

using Progress = RequestReader::Progress;

// Offers `bytes` in pieces, as a socket might, until the reader has an answer.
Progress feed(RequestReader& reader, std::string_view bytes, std::size_t piece_bytes) {
  Progress progress = Progress::idle;
  std::size_t used = 0;
  for (std::size_t offered = 0; offered < bytes.size() && progress < Progress::complete;) {
    offered = std::min(bytes.size(), offered + piece_bytes);
    std::string_view input = bytes.substr(used, offered - used);
    progress = reader.read(input);
    used = offered - input.size();
  }
  return progress;
}

TEST(RequestReader, ReadsTheSameRequestHoweverItIsCut) {
  const std::string bytes =
      "\r\nPOST /a%20b?x=1&y HTTP/1.1\r\nhOST: example.test:80\r\nTransfer-Encoding: chunked\r\n\r\n"
      "5;note=1\r\nhello\r\n6\r\n world\r\n0\r\nTrailer-Only: 1\r\n\r\n";
  const ServerOptions options;
  RequestReader reader(options);
  for (std::size_t piece_bytes = 1; piece_bytes <= bytes.size(); ++piece_bytes) {
    SCOPED_TRACE(piece_bytes);
    ASSERT_EQ(feed(reader, bytes, piece_bytes), Progress::complete);
    const Request& request = reader.request();
    EXPECT_EQ(request.method, "POST");
    EXPECT_EQ(request.path, "/a%20b");
    EXPECT_EQ(request.query, "x=1&y");
    EXPECT_EQ(request.origin(), "http://example.test:80");
    EXPECT_EQ(request.header("Trailer-Only"), std::nullopt);
    EXPECT_EQ(request.body, "hello world");
    reader.reset();
  }
}

TEST(RequestReader, TheHeaderLimitHoldsHoweverTheHeadIsCut) {
  std::string bytes = "GET / HTTP/1.1\r\nHost: a\r\n";
  for (int header = 0; header < 20; ++header) bytes += "Name: value\r\n";
  bytes += "\r\n";
  const ServerOptions exact{.header_bytes_max = static_cast<std::uint32_t>(bytes.size())};
  const ServerOptions one_less{.header_bytes_max = exact.header_bytes_max - 1};
  for (std::size_t piece_bytes = 1; piece_bytes <= bytes.size(); ++piece_bytes) {
    SCOPED_TRACE(piece_bytes);
    RequestReader roomy(exact);
    EXPECT_EQ(feed(roomy, bytes, piece_bytes), Progress::complete);
    RequestReader tight(one_less);
    ASSERT_EQ(feed(tight, bytes, piece_bytes), Progress::refused);
    EXPECT_EQ(tight.refusal().status, 431);
  }
}

TEST(RequestReader, ChunksCountTowardTheBodyLimitTogether) {
  const ServerOptions options{.body_bytes_max = 5};
  RequestReader reader(options);
  ASSERT_EQ(feed(reader, "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n3\r\n", 1000),
            Progress::refused);
  EXPECT_EQ(reader.refusal().status, 413);
}

}  // namespace
}  // namespace sluice::http
