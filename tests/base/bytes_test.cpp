#include "base/bytes.h"

#include <deque>

#include "base/files.h"
#include "base/secret_bytes.h"
#include "tests/support/support.h"

#include <rapidcheck/gtest.h>

namespace qeep {
using test::error_of;
using test::must;
using testing::HasSubstr;

RC_GTEST_PROP(Bytes, HexAndBase64RoundTrip, (const Bytes& bytes)) {
  RC_ASSERT(must(from_hex(to_hex(bytes))) == bytes);
  RC_ASSERT(must(from_base64(to_base64(bytes))) == bytes);
}

TEST(Bytes, BadHexNamesThePlace) {
  EXPECT_EQ(must(from_hex("0aFF")), (Bytes{0x0a, 0xff}));
  EXPECT_THAT(error_of(from_hex("00g0")), HasSubstr("character 3"));
  EXPECT_THAT(error_of(from_hex("000g")), HasSubstr("character 4"));
  EXPECT_THAT(error_of(from_hex("abc")), HasSubstr("two digits a byte"));
}

TEST(Bytes, Base64HoldsOnlyItsAlphabetAndWhiteSpace) {
  for (int byte = 0; byte < 256; ++byte) {
    const auto c = static_cast<char>(byte);
    const bool is_digit = byte < 128 && (std::isalnum(byte) != 0 || c == '+' || c == '/');
    const bool is_space = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    EXPECT_EQ(from_base64(std::string{c} + "AAA").ok(), is_digit) << byte;
    EXPECT_EQ(from_base64(std::string{c} + "AAAA").ok(), is_space) << byte;
  }
}

RC_GTEST_PROP(SecretBytes, BehavesAsAQueue, (const std::vector<Bytes>& pieces)) {
  SecretBytes queue;
  std::deque<std::uint8_t> model;
  for (const Bytes& piece : pieces) {
    queue.append(piece);
    model.insert(model.end(), piece.begin(), piece.end());
    const std::size_t leaving = piece.empty() ? model.size() : piece[0] % model.size();
    queue.drop_front(leaving);
    model.erase(model.begin(), model.begin() + static_cast<std::ptrdiff_t>(leaving));
    RC_ASSERT(std::ranges::equal(queue, model));
  }
}

TEST(SecretBytes, WipesBytesAsTheyLeave) {
  SecretBytes queue{bytes_of("abcdef")};
  const ByteView storage = queue;
  queue.drop_front(2);
  queue.drop_back(1);
  EXPECT_EQ(text_of(storage), std::string_view("\0\0cde\0", 6));
}

TEST(Secret, MovingLeavesNoCopy) {
  Secret<4> from;
  const auto storage = from.expose();
  std::ranges::fill(storage, 7);
  const Secret<4> to{std::move(from)};
  EXPECT_THAT(Bytes(to.expose().begin(), to.expose().end()), testing::Each(7));
  EXPECT_THAT(Bytes(storage.begin(), storage.end()), testing::Each(0));
}

TEST(Files, AFileAppearsOnlyWhenWhole) {
  const test::Scratch scratch;
  must(replace_file(scratch / "f", bytes_of("old"), 0600));
  {
    const PendingFile abandoned = must(PendingFile::create(scratch / "f", 0600));
    must(write_all(abandoned.fd(), bytes_of("new")));
  }
  EXPECT_EQ(text_of(must(read_file(scratch / "f", 3))), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{scratch.path()}, {}), 1);
  EXPECT_THAT(error_of(read_file(scratch / "f", 2)), HasSubstr("limit of 2 B"));
  EXPECT_THAT(error_of(read_file(scratch.path(), 2)), HasSubstr("folder"));
}

}  // namespace qeep
