// Both grades of bytes through the real daemon's socket. Each case takes turns with its yardstick,
// and the best elapsed time of each counts.
#include <benchmark/benchmark.h>

#include <deque>

#include "yardstick_kernel.h"
#include "yardstick_program.h"
#include "yardstick_server.h"

namespace qeep::bench {
namespace {

using client::ByteStream;
using client::Socket;

constexpr std::size_t kSmall = 32;
constexpr std::size_t kSmallReply = StreamHeader::kSize + kSmall;

struct Times {
  Best ours;
  Best yardstick;
};

// Each of the two returns its seconds for one item.
template <typename Ours, typename Yardstick>
Times take_turns(benchmark::State& state, const Ours& ours, const Yardstick& yardstick) {
  Times times;
  for ([[maybe_unused]] auto iteration : state) {
    times.yardstick.add(yardstick());
    state.SetIterationTime(times.ours.add(ours()));
  }
  state.counters["ours_ns"] = times.ours.seconds * 1e9;
  state.counters["yardstick_ns"] = times.yardstick.seconds * 1e9;
  return times;
}

void report_speed_up(benchmark::State& state, const Times& times) {
  state.counters["ratio"] = times.yardstick.seconds / times.ours.seconds;
}

// Seconds a byte, with a few requests always under way.
double draw_in_bulk(ByteStream& stream, std::size_t size, Grade grade) {
  constexpr std::size_t kAhead = 4;
  Bytes piece(128 * kKiB);
  const std::size_t pieces = size / piece.size();
  const auto draw = [&] {
    for (std::size_t i = 0; i < pieces + kAhead; ++i) {
      if (i < pieces) QEEP_CHECK(stream.request(piece.size(), grade).ok());
      if (i >= kAhead) QEEP_CHECK(*stream.receive(piece) == StreamStatus::kOk);
    }
  };
  return elapsed_in(draw) / static_cast<double>(size);
}

void mixed_in_bulk(benchmark::State& state) {
  const PrivateDaemon daemon;
  ByteStream stream = daemon.open_stream();
  Bytes piece(128 * kKiB);
  const auto from_kernel = [&] {
    for (int i = 0; i < 64; ++i) call_getrandom(piece);
  };
  report_speed_up(state, take_turns(
                             state, [&] { return draw_in_bulk(stream, 64 * kMiB, Grade::kMixed); },
                             [&] { return elapsed_in(from_kernel) / (8 * kMiB); }));
}

// The rounds are so long that what was read ahead of one hardly counts.
void full_entropy_in_bulk(benchmark::State& state) {
  constexpr std::size_t kRound = 128 * kMiB;
  const PrivateDaemon daemon{{.capture_size = state.max_iterations * kRound * 3 / 2}};
  ByteStream stream = daemon.open_stream();
  report_speed_up(state,
                  take_turns(
                      state, [&] { return draw_in_bulk(stream, kRound, Grade::kFullEntropy); },
                      [] { return 1 / rngtest_rate(2); }));
}

void draw_small(ByteStream& stream) {
  std::array<std::uint8_t, kSmall> bytes{};
  QEEP_CHECK(stream.request(kSmall, Grade::kMixed).ok() &&
             *stream.receive(bytes) == StreamStatus::kOk);
}

// The client and both servers share the given number of cores.
void round_trip(benchmark::State& state) {
  constexpr int kTrips = 1000;
  const auto cores = static_cast<std::size_t>(state.range(0));
  const BareServer echo_server{cores, echo};
  const Socket bare = echo_server.connect();
  const PrivateDaemon daemon{{.cores = cores}};
  ByteStream stream = daemon.open_stream();
  const OnCores pinned{cores};

  const auto ours = [&] {
    for (int i = 0; i < kTrips; ++i) draw_small(stream);
  };
  const auto echoes = [&] {
    std::array<std::uint8_t, kSmall> bytes{};
    for (int i = 0; i < kTrips; ++i) {
      QEEP_CHECK(send(bare.fd(), bytes.data(), kSmall, 0) == kSmall);
      QEEP_CHECK(recv(bare.fd(), bytes.data(), kSmall, 0) == kSmall);
    }
  };
  const Times times = take_turns(
      state, [&] { return elapsed_in(ours) / kTrips; },
      [&] { return elapsed_in(echoes) / kTrips; });
  state.counters["ratio"] = times.ours.seconds / times.yardstick.seconds;
}

// Sends `depth` small requests at once, and reads their replies.
class Burst {
 public:
  Burst(std::size_t depth, std::uint32_t flags)
      : requests_(depth * StreamHeader::kSize), replies_(depth * kSmallReply) {
    for (std::size_t i = 0; i < requests_.size(); i += StreamHeader::kSize) {
      StreamHeader{kSmall, flags}.write(std::span{requests_}.subspan(i).first<8>());
    }
  }

  void run(Socket& socket, std::size_t times) {
    while (times-- > 0) {
      QEEP_CHECK(socket.send(requests_).ok() && socket.receive(replies_).ok());
      QEEP_CHECK(StreamHeader::read(ByteView{replies_}.last(kSmallReply).first<8>()).size ==
                 kSmall);
    }
  }

 private:
  Bytes requests_;
  Bytes replies_;
};

void pipelined(benchmark::State& state) {
  constexpr std::size_t kDepth = 1024;
  constexpr std::size_t kBursts = 64;
  const PrivateDaemon daemon;
  ByteStream stream = daemon.open_stream();
  Burst burst{kDepth, 0};
  const auto ours = [&] {
    return elapsed_in([&] { burst.run(stream.socket(), kBursts); }) / (kDepth * kBursts);
  };
  report_speed_up(state, take_turns(state, ours, round_of_getrandom));
}

// Seconds a request, with a thread for each socket.
double draw_together(const std::vector<Socket*>& sockets, std::size_t depth) {
  constexpr std::size_t kBursts = 500;
  const auto draw = [&] {
    std::vector<std::jthread> clients;
    clients.reserve(sockets.size());
    for (Socket* socket : sockets) {
      clients.emplace_back([=] { Burst{depth, kFullEntropyFlag}.run(*socket, kBursts); });
    }
  };
  return elapsed_in(draw) / static_cast<double>(sockets.size() * kBursts * depth);
}

// Each client has `depth` requests under way.
void many_clients(benchmark::State& state, FileReader::Work work, std::size_t depth) {
  constexpr std::size_t kClients = 32;
  const PrivateDaemon daemon{{.capture_size = 256 * kMiB}};
  FileReader reader{daemon.capture_path(), work};
  const BareServer file_server{usable_cores(), std::ref(reader)};
  std::deque<ByteStream> streams;
  std::deque<Socket> bare;
  std::vector<Socket*> ours;
  std::vector<Socket*> theirs;
  for (std::size_t i = 0; i < kClients; ++i) {
    ours.push_back(&streams.emplace_back(daemon.open_stream()).socket());
    theirs.push_back(&bare.emplace_back(file_server.connect()));
  }
  report_speed_up(state, take_turns(
                             state, [&] { return draw_together(ours, depth); },
                             [&] { return draw_together(theirs, depth); }));
}

// Sorted. The client pauses between requests, so that each finds the daemon at other work.
std::vector<double> small_waits(ByteStream& stream) {
  std::vector<double> waits(4000);
  for (double& wait : waits) {
    std::this_thread::sleep_for(std::chrono::microseconds{250});
    wait = elapsed_in([&] { draw_small(stream); });
  }
  std::ranges::sort(waits);
  return waits;
}

// Here every wait counts, not the best round.
void wait_among_proofs(benchmark::State& state) {
  const PrivateDaemon daemon;
  ByteStream stream = daemon.open_stream();
  Prover prover{daemon};
  for ([[maybe_unused]] auto iteration : state) {
    const std::vector<double> idle = small_waits(stream);
    const std::jthread load{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) prover.prove();
    }};
    std::vector<double> busy;
    const double cpu_before = clock_seconds(daemon.cpu_clock());
    const double elapsed = elapsed_in([&] { busy = small_waits(stream); });
    const double median = idle[idle.size() / 2];
    const double tail = busy[busy.size() * 99 / 100];
    state.SetIterationTime(tail);
    state.counters["ours_ns"] = tail * 1e9;
    state.counters["yardstick_ns"] = median * 1e9;
    state.counters["ratio"] = tail / median;
    state.counters["cores_busy"] = (clock_seconds(daemon.cpu_clock()) - cpu_before) / elapsed;
  }
}

BENCHMARK(mixed_in_bulk)->UseManualTime()->Iterations(20);
BENCHMARK(round_trip)->ArgName("cores")->Arg(1)->Arg(2)->UseManualTime()->Iterations(30);
BENCHMARK(pipelined)->UseManualTime()->Iterations(50);
BENCHMARK(full_entropy_in_bulk)->UseManualTime()->Iterations(3);
using enum FileReader::Work;
BENCHMARK_CAPTURE(many_clients, read, kRead, 1)->UseManualTime()->Iterations(10);
BENCHMARK_CAPTURE(many_clients, pipelined, kRead, 16)->UseManualTime()->Iterations(10);
BENCHMARK_CAPTURE(many_clients, nothing, kNothing, 1)->UseManualTime()->Iterations(10);
BENCHMARK_CAPTURE(many_clients, record, kReadAndRecord, 1)->UseManualTime()->Iterations(3);
BENCHMARK(wait_among_proofs)->UseManualTime()->Iterations(1);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
