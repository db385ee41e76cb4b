#include "base/text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

namespace qeep {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) == b[j - 1];
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  // fmt's debug form does the work. Its quotes, and its escapes for quotes and backslashes, go, so
  // that escaping twice changes nothing.
  const std::string quoted = fmt::format("{:?}", text);
  std::string plain;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    plain += quoted[i];
  }
  return plain;
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  while (unit + 1 < kUnits.size() && bytes >> (10 * (unit + 1)) != 0) ++unit;
  const std::uint64_t step = std::uint64_t{1} << (10 * unit);
  const int decimals = bytes % step == 0 ? 0 : 1;
  return fmt::format("{:.{}f} {}", static_cast<double>(bytes) / static_cast<double>(step), decimals,
                     kUnits[unit]);
}

std::string format_count(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string format_time(std::int64_t unix_seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(unix_seconds));
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  return std::ranges::min(candidates, {}, [&](auto known) { return edit_distance(word, known); });
}

}  // namespace qeep
