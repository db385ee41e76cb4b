// What the ledger keeps in place of samples. Each state database has its own key, so its
// fingerprints say nothing without it, and no capture can be made to collide with another.
//
// They are stored, so they must never change.
#pragma once

#include <initializer_list>
#include <string>

#include "base/database.h"
#include "base/secret.h"

namespace qeep::ledger {

// A capture's head is its first 8,192 bits. It names the capture, and is used for nothing but a
// start-up test.
constexpr std::size_t head_samples(int bits) { return (8 * kKiB + bits - 1) / bits; }

class Fingerprints {
 public:
  static std::vector<Upgrade> tables();
  static Result<Fingerprints> read_key(Database& database);

  // Keyed BLAKE2b, as 24 hex digits.
  std::string name(std::initializer_list<ByteView> parts) const;
  // 56 bits of SipHash, which SQLite stores in 8 bytes.
  std::int64_t anchor(ByteView units) const;

 private:
  Secret<48> key_;
};

// The names under which a capture's head can be in the ledger.
struct CaptureId {
  std::string of_units;
  std::string of_bits;  // It survives a change of width, as from packed bits to one bit a byte.
  // The same two in format 2 of the database, which had no key.
  std::string former_of_samples;
  std::string former_of_bits;
  int sample_bits = 8;
  int unit_bits = 8;

  // `units` and `samples` are the capture's first, and reach past its head.
  static CaptureId of(const Fingerprints& keyed, ByteView units, int unit_bits, ByteView samples,
                      int sample_bits);
};

}  // namespace qeep::ledger
