#include "client/library/integers.h"

#include "base/time.h"
#include "client/library/draw.h"
#include "client/library/failure.h"
#include "client/uniform.h"
#include "protocol/limits.h"

namespace qeep::client {
namespace {

int fill_range(IntegerRange range, std::span<std::uint64_t> values,
               std::optional<std::chrono::milliseconds> wait) {
  if (!range.ordered) return fail(QEEP_ERROR_ARGUMENT, "min is above max; swap them");
  if (wait && (values.size() > Uniform::kMostAtOnce || *wait > kLongestWait)) {
    return fail(QEEP_ERROR_ARGUMENT,
                "a full-entropy request can ask for at most 131,072 integers, and wait at most a "
                "day; lower the count or the timeout");
  }
  // Rejected words are drawn again, within the same time-out.
  const Instant deadline = wait ? Clock::now() + *wait : Instant{};
  int code = QEEP_OK;
  Uniform{range.max - range.min}.fill(values, [&](MutableBytes words) {
    code = wait ? draw_full_entropy(words, std::chrono::milliseconds{milliseconds_until(deadline)})
                : draw_mixed(words);
    return code == QEEP_OK;
  });
  for (std::uint64_t& value : values) value += range.min;
  return code;
}

}  // namespace

int draw_integers(IntegerRange range, std::uint64_t* values, std::size_t count,
                  std::optional<std::chrono::milliseconds> wait) noexcept {
  if ((values == nullptr && count != 0) || count > PTRDIFF_MAX / sizeof *values) {
    return fail(QEEP_ERROR_ARGUMENT, "values is null, or count is more than memory can hold");
  }
  const int code = guarded([&] { return fill_range(range, {values, count}, wait); });
  if (code != QEEP_OK) wipe(values, count * sizeof *values);
  return code;
}

}  // namespace qeep::client
