#include "health/assess/buffer.h"

#include <sys/mman.h>

#include <new>

#include "base/bytes.h"
#include "base/secret.h"

namespace qeep {
namespace {

constexpr std::size_t kSmallestMapping = 64 * kKiB;

}  // namespace

void* allocate_wiped(std::size_t bytes) {
  if (bytes < kSmallestMapping) return ::operator new(bytes);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc{};
  madvise(block, bytes, MADV_HUGEPAGE);  // Only a hint: the tables are read at random.
  return block;
}

void free_wiped(void* block, std::size_t bytes) noexcept {
  wipe(block, bytes);
  if (bytes < kSmallestMapping) {
    ::operator delete(block);
  } else {
    munmap(block, bytes);
  }
}

}  // namespace qeep
