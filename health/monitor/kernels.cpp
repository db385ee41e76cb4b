// The plain kernels, on the 16-byte vectors that every x86-64 and aarch64 processor has.
#define QEEP_LANES_TARGET
#include "health/monitor/kernels_over.h"

namespace qeep::monitor {
namespace {

struct PlainLanes {
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  using Pairs = std::uint16_t __attribute__((vector_size(16)));
  using Half = std::uint8_t __attribute__((vector_size(8)));

  static Bytes ones(Bytes nibbles) {
    const auto bits = reinterpret_cast<Pairs>(nibbles);
    const Pairs in_twos = bits - (bits >> 1 & 0x0505);
    return reinterpret_cast<Bytes>((in_twos + (in_twos >> 2) - (in_twos & 0x0c0c)) & 0x0f0f);
  }

  static std::uint32_t sum(Bytes bytes) {
    const auto pairs = reinterpret_cast<Pairs>(bytes);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>((pairs & 0xff) + (pairs >> 8));
    // The product's top 16 bits are the sum of the four fields.
    return static_cast<std::uint32_t>((halves[0] + halves[1]) * 0x0001000100010001 >> 48);
  }

  static void add_sums(Bytes a, Bytes b, Bytes c, Bytes d, std::uint32_t* counts) {
    for (const Bytes& bytes : {a, b, c, d}) *counts++ += sum(bytes);
  }
};

}  // namespace

constinit const Kernels kPlainKernels = KernelsOver<PlainLanes>::table();

const Kernels& kernels_for([[maybe_unused]] const CpuFeatures& cpu) {
#if defined(__x86_64__)
  if (cpu.avx2) return kAvx2Kernels;
#endif
  return kPlainKernels;
}

}  // namespace qeep::monitor
