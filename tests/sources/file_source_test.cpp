#include "sources/files/file_source.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/files.h"
#include "file_rig.h"

namespace qeep {
namespace {

using testing::HasSubstr;

using test::kHead;
using test::slice;
using test::usable;

// Each test runs through io_uring and through its plain twin.
struct FileSourceTest : testing::TestWithParam<const char*>, test::FileRig {
  FileSourceTest() {
    setenv("QEEP_DISABLE", GetParam(), 1);  // NOLINT(concurrency-mt-unsafe): one thread.
  }
  ~FileSourceTest() override { unsetenv("QEEP_DISABLE"); }  // NOLINT(concurrency-mt-unsafe)

  Bytes capture = test::simulated(700'001, 1);
};

INSTANTIATE_TEST_SUITE_P(Readers, FileSourceTest, testing::Values("nothing", "io_uring"));

TEST_P(FileSourceTest, DeliversAllButTheHeadOnce) {
  put("a", capture);
  EXPECT_EQ(rest_of(source("a")), slice(capture, kHead, capture.size()));
  EXPECT_EQ(stall.kind, Stall::Kind::kExhausted);
  EXPECT_THAT(rest_of(source("a")), testing::IsEmpty());
}

TEST_P(FileSourceTest, ACopiedGrownOrReEncodedCaptureContinues) {
  put("a", slice(capture, 0, 50'000));
  rest_of(source("a"));
  put("b", bytes_of(to_hex(slice(capture, 0, 60'000))));
  EXPECT_EQ(rest_of(source("b", {Format::kHex, true})), slice(capture, 50'000, 60'000));

  put("c", slice(capture, 0, 60'002));
  const Bytes bits = rest_of(source("c", {Format::kPacked, true, 1}));
  ASSERT_EQ(bits.size(), 16U);
  EXPECT_EQ(bits[0], capture[60'000] >> 7);

  FileSource growing = source("a");
  EXPECT_THAT(rest_of(growing), testing::IsEmpty());
  put("a", capture);
  EXPECT_EQ(rest_of(growing), slice(capture, 60'002, capture.size()));
}

TEST_P(FileSourceTest, TwoSourcesOnCopiesShareNoSample) {
  put("a", capture);
  put("b", capture);
  FileSource first = source("a");
  FileSource second = source("b");
  Bytes all;
  for (int turn = 0; turn < 400; ++turn) {
    const Bytes more = usable(turn % 3 == 0 ? first : second, 9000 + turn).value_or(Bytes{});
    all.insert(all.end(), more.begin(), more.end());
  }
  EXPECT_EQ(all, slice(capture, kHead, capture.size()));
}

TEST_P(FileSourceTest, WhatIsHandedBackComesAgainAndNoMore) {
  const Bytes other = test::simulated(9000, 2);
  put("a", slice(capture, 0, 5000));
  put("b", other);
  FileSource first = source();
  rest_of(first);
  first.give_back(other.size() - kHead + 100);
  Bytes expected = slice(capture, 4900, 5000);
  expected.insert(expected.end(), other.begin() + kHead, other.end());
  EXPECT_EQ(rest_of(source()), expected);
}

TEST_P(FileSourceTest, NothingIsHandedBackBehindAnotherSource) {
  put("a", capture);
  FileSource first = source("a");
  const std::size_t taken = usable(first, 9000)->size();
  rest_of(source("a"));
  first.give_back(taken);
  EXPECT_THAT(rest_of(source("a")), testing::IsEmpty());
}

TEST_P(FileSourceTest, AFileOverwrittenInPlaceIsAnotherCapture) {
  put("a", capture);
  FileSource reading = source("a");
  const std::size_t taken = usable(reading, 9000)->size();
  const Bytes other = test::simulated(50'000, 2);
  put("a", other);
  EXPECT_EQ(rest_of(reading), slice(other, kHead, other.size()));
  put("a", capture);
  EXPECT_EQ(rest_of(reading), slice(capture, kHead + taken, capture.size()));
}

TEST_P(FileSourceTest, AFolderPassesOverBadFiles) {
  put("a.txt", bytes_of(to_hex(capture)));
  put("b", slice(capture, 0, 100));
  put(".partial", test::simulated(9000, 2));
  put("c", capture);
  EXPECT_EQ(rest_of(source()), slice(capture, kHead, capture.size()));
  EXPECT_THAT(stall.reason, HasSubstr("set aside 2 files"));
}

TEST_P(FileSourceTest, SamplesBeforeAFlawAreKept) {
  Bytes samples = test::simulated(30'000, 1, 4);
  samples[20'000] = 16;
  put("a", samples);
  EXPECT_EQ(rest_of(source("a", {.bits = 4})), slice(samples, 2 * kHead, 20'000));
  EXPECT_EQ(stall.kind, Stall::Kind::kRefused);
}

TEST_P(FileSourceTest, NothingIsDeliveredThatTheLedgerCannotRecord) {
  put("a", capture);
  FileSource reading = source("a");
  test::must(database->run("PRAGMA query_only = 1"));
  EXPECT_THAT(rest_of(reading), testing::IsEmpty());
  EXPECT_THAT(stall.reason, HasSubstr("state.db"));
  test::must(database->run("PRAGMA query_only = 0"));
  EXPECT_EQ(rest_of(reading), slice(capture, kHead, capture.size()));
}

// A child logs every sample that it is given until it is killed.
TEST_P(FileSourceTest, KillingTheReaderNeverRepeatsASample) {
  const Bytes large = test::simulated(8 * kMiB, 3);
  const Fd log{open((scratch / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
  put("0", large);
  for (int round = 0; round < 25; ++round) {
    const auto logged = std::filesystem::file_size(scratch / "log");
    const pid_t child = fork();
    if (child == 0) {
      Database own{scratch.path(), {.upgrades = Catalogue::tables()}};
      FileSource reading{FileSet::on_disk(scratch / "folder"), {{}, own}};
      while (const auto more = usable(reading, 2048)) test::must(write_all(log.get(), *more));
      _exit(0);
    }
    while (std::filesystem::file_size(scratch / "log") == logged) {
      ASSERT_EQ(waitpid(child, nullptr, WNOHANG), 0);
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
    std::this_thread::sleep_for(std::chrono::microseconds{capture[round] * 20});
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    std::filesystem::copy(scratch / "folder/0", scratch / "folder/moved");
    std::filesystem::rename(scratch / "folder/moved", scratch / "folder/0");
  }
  // Pulls are of 2,048 samples, so the log is made of the capture's aligned words.
  const Bytes all = test::read_bytes(scratch / "log");
  std::set<std::string_view> words;
  for (std::size_t at = 0; at < all.size(); at += 16) words.insert(text_of(all).substr(at, 16));
  EXPECT_GT(all.size(), 25 * kHead);
  EXPECT_EQ(words.size(), all.size() / 16);
}

}  // namespace
}  // namespace qeep
