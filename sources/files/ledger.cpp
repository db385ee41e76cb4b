#include "sources/files/ledger.h"

#include <sodium.h>

#include <array>

namespace qeep {
namespace {

constexpr std::size_t kHeadSamples = 1024;
constexpr std::size_t kHeadBits = 8 * kHeadSamples;

std::string fingerprint(std::string_view kind, ByteView bytes) {
  std::array<std::uint8_t, 32> digest{};
  crypto_generichash(digest.data(), digest.size(), bytes.data(), bytes.size(), nullptr, 0);
  return fmt::format("{}:{}", kind, to_hex(digest));
}

}  // namespace

std::size_t CaptureId::head_size(int bits) { return (kHeadBits + bits - 1) / bits; }

CaptureId CaptureId::of(ByteView head, int bits) {
  QEEP_CHECK(head.size() >= head_size(bits));
  std::array<std::uint8_t, kHeadBits / 8> packed{};
  for (std::size_t i = 0; i < kHeadBits; ++i) {
    const int bit = (head[i / bits] >> (bits - 1 - i % bits)) & 1;
    packed[i / 8] = static_cast<std::uint8_t>(packed[i / 8] << 1 | bit);
  }
  return {fingerprint("samples", head.first(kHeadSamples)), fingerprint("bits", packed),
          static_cast<std::uint64_t>(bits)};
}

Result<std::uint64_t> Ledger::place(const std::string& fingerprint) {
  const auto rows =
      QEEP_TRY(database_.run("SELECT spent FROM capture WHERE fingerprint = ?", {fingerprint}));
  return rows.empty() ? 0 : rows[0].get<std::int64_t>(0);
}

Result<std::uint64_t> Ledger::spent(const CaptureId& id) {
  const std::uint64_t samples = QEEP_TRY(place(id.of_samples));
  const std::uint64_t bits = QEEP_TRY(place(id.of_bits));
  return std::max(samples, (bits + id.bits - 1) / id.bits);
}

Status Ledger::store(const CaptureId& id, std::uint64_t samples) {
  QEEP_TRY(database_.run("INSERT OR REPLACE INTO capture VALUES (?, ?), (?, ?)",
                         {id.of_samples, static_cast<std::int64_t>(samples), id.of_bits,
                          static_cast<std::int64_t>(samples * id.bits)}));
  return Ok{};
}

Result<std::uint64_t> Ledger::claim(const CaptureId& id, std::uint64_t end) {
  std::uint64_t before = 0;
  const Status stored = database_.transaction([&]() -> Status {
    before = QEEP_TRY(spent(id));
    return end > before ? store(id, end) : Ok{};
  });
  if (!stored) return stored.error();
  return before;
}

Status Ledger::release(const CaptureId& id, std::uint64_t first, std::uint64_t end) {
  return database_.transaction([&]() -> Status {
    const bool untouched =
        QEEP_TRY(place(id.of_samples)) == end && QEEP_TRY(place(id.of_bits)) == end * id.bits;
    return untouched ? store(id, first) : Ok{};
  });
}

}  // namespace qeep
