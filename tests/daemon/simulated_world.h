// Simulated captures and a simulated shelf for them, for the fault simulation.
#pragma once

#include <array>
#include <map>
#include <random>
#include <unordered_map>

#include "pool/whitener.h"
#include "sources/files/shelf.h"
#include "tests/support/support.h"

namespace qeep::simulation {

// At the default claim of 4 bits, this many samples make a block.
inline constexpr std::size_t kGroup = 144;

// A few captures, some with a fault, and a way back from a pool block to the samples behind it.
class Captures {
 public:
  static constexpr std::size_t kCount = 4;
  static constexpr std::size_t kLength = 70'000;

  struct Place {
    std::size_t capture;
    std::size_t offset;
  };

  static const Captures& get() {
    static const Captures captures;
    return captures;
  }

  ByteView bytes(std::size_t capture) const { return bytes_.at(capture); }

  // Nothing for a block whose samples lie on both sides of a gap.
  std::optional<Place> find(ByteView block) const {
    const auto found = places_.find(key_of(block));
    return found == places_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  // The second has a run that is an alarm. The third repeats a buffer, whose samples find() takes
  // for those of the original.
  Captures() {
    for (std::size_t i = 0; i < kCount; ++i) bytes_.at(i) = test::simulated(kLength, 100 + i);
    std::fill_n(&bytes_[1][30'000], 12, 0x55);
    std::copy_n(&bytes_[2][20'000], 4096, &bytes_[2][24'096]);
    std::array<std::uint8_t, Whitener::kBlock> block{};
    for (std::size_t capture = 0; capture < kCount; ++capture) {
      for (std::size_t offset = 0; offset + kGroup <= kLength; ++offset) {
        Whitener::hash(bytes(capture).subspan(offset, kGroup), block);
        places_.try_emplace(key_of(block), Place{capture, offset});
      }
    }
  }
  static std::uint64_t key_of(ByteView block) {
    std::uint64_t key = 0;
    std::memcpy(&key, block.data(), sizeof key);
    return key;
  }

  std::array<Bytes, kCount> bytes_;
  std::unordered_map<std::uint64_t, Place> places_;
};

// What outlasts a crash of the daemon.
struct World {
  struct File {
    ByteView content;
    std::int64_t changed = 0;
  };

  explicit World(std::uint64_t seed) : chance{seed} {}
  std::size_t below(std::size_t bound) { return chance() % bound; }
  bool one_in(std::size_t bound) { return below(bound) == 0; }

  // Writes over one of a few names, so files are copied, grown, truncated and replaced.
  void write_a_file() {
    const ByteView whole = Captures::get().bytes(below(Captures::kCount));
    files["shelf/" + std::to_string(below(5))] = {
        one_in(2) ? whole : whole.first(below(whole.size())), ++changes};
  }

  std::mt19937_64 chance;
  std::map<std::string, File> files;
  std::int64_t changes = 0;
  bool unplugged = false;
};

class SimulatedFile final : public OpenFile {
 public:
  SimulatedFile(World& world, std::string path) : world_{world}, path_{std::move(path)} {}

  Result<std::size_t> read(std::uint64_t offset, MutableBytes into) override {
    // Perhaps over this one, between two reads. Twice within microseconds does not happen.
    if (world_.one_in(25) && !std::exchange(disturbed_, true)) world_.write_a_file();
    if (world_.one_in(60)) return unavailable("a simulated I/O error");
    ByteView content = world_.files[path_].content;
    content = content.subspan(std::min<std::uint64_t>(offset, content.size()));
    const std::size_t count = std::min(into.size(), content.size());
    std::copy_n(content.data(), count, into.data());
    return count;
  }

 private:
  World& world_;
  std::string path_;
  bool disturbed_ = false;
};

class SimulatedShelf final : public Shelf {
 public:
  explicit SimulatedShelf(World& world) : world_{world} {}

  const std::string& path() const override { return path_; }
  Result<Listing> list() override {
    if (world_.unplugged) return unavailable("simulated unplugging");
    Listing listing{true, {}};
    for (const auto& [name, file] : world_.files) {
      listing.entries.push_back({name, file.content.size(), file.changed});
    }
    return listing;
  }
  Result<std::unique_ptr<OpenFile>> open(const std::string& path) override {
    return opener(path)();
  }
  Opener opener(const std::string& path) const override {
    return [&world = world_, path]() -> Result<std::unique_ptr<OpenFile>> {
      if (world.unplugged || !world.files.contains(path)) return unavailable("no such file");
      return std::make_unique<SimulatedFile>(world, path);
    };
  }
  std::string_view reader_name() const override { return "simulated"; }

 private:
  World& world_;
  std::string path_ = "shelf";
};

}  // namespace qeep::simulation
