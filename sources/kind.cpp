#include "sources/kind.h"

// One row for each kind: the function, in kinds/, that describes it.
#define QEEP_SOURCE_KINDS(ROW) \
  ROW(file_kind)               \
  ROW(device_kind)             \
  ROW(feed_kind)               \
  ROW(cpu_kind)                \
  ROW(anu_kind)                \
  ROW(legacy_anu_kind)         \
  ROW(open_qrng_kind)

#define QEEP_DECLARE_KIND(describe) SourceKind describe();
#define QEEP_LIST_KIND(describe) describe(),

namespace qeep {

QEEP_SOURCE_KINDS(QEEP_DECLARE_KIND)

std::span<const SourceKind> source_kinds() {
  static const std::vector<SourceKind> kinds{QEEP_SOURCE_KINDS(QEEP_LIST_KIND)};
  return kinds;
}

}  // namespace qeep
