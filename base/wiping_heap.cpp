// Libraries copy secrets into strings and vectors of their own, as the JSON parser does with a
// seed. So in our programs every C++ allocation is wiped when it is freed. The sanitizers need
// their own operators.
#include <malloc.h>

#include <cstdlib>
#include <new>

#include "base/secret.h"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(std::size_t size) {
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* block, std::size_t size) noexcept {
  if (block) qeep::wipe(block, size);
  std::free(block);
}
void operator delete(void* block) noexcept { operator delete(block, malloc_usable_size(block)); }
#endif
