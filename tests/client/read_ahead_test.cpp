#include "client/library/read_ahead.h"

#include <gmock/gmock.h>

#include <memory>

namespace qeep::client {
namespace {

using testing::Each;
using testing::ElementsAre;
using Time = ReadAhead::Time;

class ReadAheadTest : public testing::Test {
 protected:
  // Reads as the library does, from a source of simulated bytes that are never 0.
  Bytes read(std::size_t size, Time now, int code = 0) {
    Bytes out(size);
    if (buffer->take(out, now)) return out;
    const auto fetch = [&](MutableBytes room) {
      fills.push_back(room.size());
      storage = {room.data(), ReadAhead::kLargestFill};
      for (std::uint8_t& byte : room) byte = static_cast<std::uint8_t>(1 + fetched++ % 255);
      return code;
    };
    EXPECT_EQ(buffer->refill_and_take(out, now, fetch), code);
    return out;
  }

  std::size_t bytes_held() const { return storage.size() - std::ranges::count(storage, 0); }

  std::unique_ptr<ReadAhead> buffer = std::make_unique<ReadAhead>();
  std::vector<std::size_t> fills;
  ByteView storage;
  std::size_t fetched = 0;
};

TEST_F(ReadAheadTest, ServesEachByteOnceAndWipesIt) {
  EXPECT_THAT(read(3, {}), ElementsAre(1, 2, 3));
  EXPECT_THAT(read(2, {}), ElementsAre(4, 5));
  EXPECT_THAT(storage.first(5), Each(0));
  EXPECT_EQ(bytes_held(), 251);
  buffer->discard();
  EXPECT_EQ(bytes_held(), 0);
}

TEST_F(ReadAheadTest, GrowsWithDemandAndShrinksWithoutIt) {
  while (fills.size() < 10) read(32, {});
  EXPECT_THAT(fills, ElementsAre(256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 65536));
  read(32, ReadAhead::kLifetime);
  EXPECT_EQ(fills.back(), 256);
  EXPECT_EQ(bytes_held(), 256 - 32);
  EXPECT_THAT(read(ReadAhead::kLargestRead, ReadAhead::kLifetime), Each(testing::Ne(0)));
}

TEST_F(ReadAheadTest, ExpiresWhicheverWayTheClockMoves) {
  const Time start = std::chrono::hours{1};
  read(1, start);
  read(1, start + ReadAhead::kLifetime - Time{1});
  EXPECT_EQ(fills.size(), 1);
  read(1, start + ReadAhead::kLifetime);
  EXPECT_EQ(fills.size(), 2);
  read(1, start);
  EXPECT_EQ(fills.size(), 3);
}

TEST_F(ReadAheadTest, KeepsNothingOfAFailedFetch) {
  EXPECT_THAT(read(8, {}, 2), Each(0));
  EXPECT_EQ(bytes_held(), 0);
  read(8, {});
  EXPECT_EQ(fills.size(), 2);
}

}  // namespace
}  // namespace qeep::client
