#include "sources/devices/device_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>

#include "base/files.h"
#include "tests/support/support.h"

namespace qeep {
namespace {

struct DeviceSourceTest : testing::TestWithParam<const char*> {
  DeviceSourceTest() { setenv("QEEP_DISABLE", GetParam(), 1); }  // NOLINT(concurrency-mt-unsafe)
  ~DeviceSourceTest() override { unsetenv("QEEP_DISABLE"); }     // NOLINT(concurrency-mt-unsafe)

  // Writes `bytes` in pieces of uneven size, and returns what the source makes of them.
  static Bytes pass_through(DeviceSource& source, int writer, ByteView bytes) {
    Bytes received;
    for (std::size_t sent = 0; sent < bytes.size();) {
      const std::size_t piece = std::min<std::size_t>(1100 + bytes[sent] * 9, bytes.size() - sent);
      test::must(write_all(writer, bytes.subspan(std::exchange(sent, sent + piece), piece)));
      while (received.size() < sent) {
        Pulled pulled = source.pull({2000}, {});
        if (const auto* delivery = std::get_if<Delivery>(&pulled)) {
          received.insert(received.end(), delivery->samples.begin(), delivery->samples.end());
          continue;
        }
        pollfd ready{source.watch(Interest::kSamples).fd, POLLIN, 0};
        if (TEMP_FAILURE_RETRY(poll(&ready, 1, 20'000)) != 1) return received;
      }
    }
    return received;
  }
  static Stall::Kind stall_of(DeviceSource& source) {
    return std::get<Stall>(source.pull({2000}, {})).kind;
  }

  test::Scratch scratch;
  Bytes stream = test::simulated(200'000, 1);
};

INSTANTIATE_TEST_SUITE_P(Readers, DeviceSourceTest, testing::Values("nothing", "io_uring"));

TEST_P(DeviceSourceTest, AFifoKeepsItsOrderAcrossWritersAndReplacement) {
  const std::string path = scratch / "fifo";
  DeviceSource source{system_port({path}), {}};
  for (int life = 0; life < 2; ++life) {
    EXPECT_EQ(stall_of(source), Stall::Kind::kUnreachable);
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    for (int writer = 0; writer < 2; ++writer) {
      EXPECT_EQ(stall_of(source), Stall::Kind::kWaiting);
      const Fd fifo{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
      EXPECT_EQ(pass_through(source, fifo.get(), stream), stream);
    }
    unlink(path.c_str());
  }
}

TEST_P(DeviceSourceTest, ASerialPortPassesEveryByteValue) {
  const Fd port{posix_openpt(O_RDWR | O_NOCTTY)};
  std::array<char, 64> name{};
  ASSERT_EQ(unlockpt(port.get()) | ptsname_r(port.get(), name.data(), name.size()), 0);
  DeviceSource source{system_port({name.data(), 115200}), {}};
  EXPECT_EQ(stall_of(source), Stall::Kind::kWaiting);
  EXPECT_EQ(pass_through(source, port.get(), stream), stream);
}

TEST_P(DeviceSourceTest, ARegularFileIsRefusedSinceItWouldHaveNoLedger) {
  test::write_bytes(scratch / "file", stream);
  DeviceSource source{system_port({scratch / "file"}), {}};
  EXPECT_EQ(stall_of(source), Stall::Kind::kRefused);
}

}  // namespace
}  // namespace qeep
