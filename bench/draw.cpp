// qeep draw pick, shuffling a million weighted entrants.
#include <random>

#include "programs.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

constexpr int kEntrants = 1'000'000;

void write_entrants(const std::string& path) {
  std::minstd_rand random{std::random_device{}()};
  std::ofstream file{path};
  file << "name,tickets\r\n";
  for (int i = 0; i < kEntrants; ++i) {
    file << fmt::format("\"Entrant {}, Zoë\",{}\r\n", i, 1 + random() % 1000);
  }
}

void shuffle(benchmark::State& state, bool as_json) {
  const ScratchFolder folder;
  const std::string list = folder.path + "/entrants.csv";
  write_entrants(list);
  std::vector<std::string> words{"qeep",          "draw",
                                 "pick",          list,
                                 "--column=name", "--weight-column=tickets",
                                 "--winners=all", "--seed=" + std::string(128, '7')};
  if (as_json) words.emplace_back("--json");
  report_in_x(state, [&] {
    const rusage usage = finish(start(words, usable_cores()));
    state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
    return cpu_seconds(usage) / kEntrants;
  });
}

// NOLINTBEGIN(cert-err58-cpp): this is how the library registers a benchmark.
BENCHMARK_CAPTURE(shuffle, text, false)->Iterations(2)->UseManualTime();
BENCHMARK_CAPTURE(shuffle, json, true)->Iterations(2)->UseManualTime();
// NOLINTEND(cert-err58-cpp)

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
