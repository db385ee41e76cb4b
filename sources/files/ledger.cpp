#include "sources/files/ledger.h"

#include <array>

#include "base/fingerprint.h"

namespace qeep {
namespace {

constexpr std::size_t kHeadSamples = 1024;
constexpr std::size_t kHeadBits = 8 * kHeadSamples;

}  // namespace

std::size_t CaptureId::head_size(int bits) { return (kHeadBits + bits - 1) / bits; }

CaptureId CaptureId::of(ByteView head, int bits) {
  QEEP_CHECK(head.size() >= head_size(bits));
  std::array<std::uint8_t, kHeadBits / 8> packed{};
  unsigned window = 0;  // Its lowest `waiting` bits are not packed yet.
  int waiting = 0;
  const std::uint8_t* sample = head.data();
  for (std::uint8_t& byte : packed) {
    for (; waiting < 8; waiting += bits) window = window << bits | *sample++;
    waiting -= 8;
    byte = static_cast<std::uint8_t>(window >> waiting);
  }
  return {"samples:" + fingerprint(head.first(kHeadSamples), 32), "bits:" + fingerprint(packed, 32),
          static_cast<std::uint64_t>(bits)};
}

std::vector<Upgrade> Ledger::tables() {
  return {
      {1, "CREATE TABLE capture (fingerprint TEXT PRIMARY KEY, spent INTEGER NOT NULL) STRICT;"}};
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
