// The two ways to ask for random bytes: the QRNG Open API, and Ubuntu's pollen.
#pragma once

#include <functional>

#include "gateway/http.h"
#include "protocol/byte_stream.h"

namespace qeep::gateway {

inline constexpr std::size_t kLargestBlock = 64 * kKiB;
inline constexpr std::size_t kMostBlocks = kMaxStreamRequest / kLargestBlock;
inline constexpr auto kEntropyTypes = std::to_array<std::string_view>({"mixed", "full-entropy"});

struct Wanted {
  Grade grade = Grade::kMixed;
  std::size_t size = 0;
  std::function<Reply(ByteView)> make_reply;  // For any thread.
};

// Each reads the body of a POST.
Result<Wanted> read_entropy_request(std::string_view body);
Result<Wanted> read_pollen_request(std::string_view body);

}  // namespace qeep::gateway
