#pragma once

#include <deque>
#include <map>

#include "sources/files/capture.h"
#include "sources/source.h"

namespace qeep {

// Spends the captures on a shelf in the order of their names. Every sample is in the ledger, on
// disk, before it is delivered. In a folder, a bad file is reported and passed over.
class FileSource final : public Source {
 public:
  FileSource(std::unique_ptr<Shelf> shelf, Encoding encoding, Database& database)
      : shelf_{std::move(shelf)}, encoding_{encoding}, ledger_{database} {}

  Pulled pull(Demand demand, Moment now) override;
  SourceFacts facts() const override;
  Watch watch(bool idle) const override;
  bool look_around() override;
  std::optional<Preview> preview(std::size_t block_samples) const override;
  void give_back(std::size_t count) override;

 private:
  // Why a file has nothing more to give. It is tried again once it has changed.
  struct Ending {
    Shelf::Entry entry;
    Stall stall;
    bool is_problem;
  };
  struct Current {
    Shelf::Entry entry;
    Capture capture;
  };
  struct Stretch {
    CaptureId id;
    std::uint64_t first;
    std::uint64_t end;
  };

  struct Newest {
    Shelf::Entry entry;
    CaptureId id;
    std::uint64_t first;
  };

  bool has_ended(const Shelf::Entry& entry) const;
  void end(const Shelf::Entry& entry, Stall::Kind kind, std::string_view why, bool is_problem);
  void end_on(const Shelf::Entry& entry, const Error& error);
  // An error from these is the ledger's. A file's own problems become its Ending.
  Status begin(const Shelf::Entry& entry);
  Result<Delivery> deliver(std::size_t wanted);
  Result<Delivery> claim(Capture::Piece piece);
  void remember(const CaptureId& id, std::uint64_t first, std::uint64_t end);
  Stall nothing_left();
  std::string problems() const;

  std::unique_ptr<Shelf> shelf_;
  Encoding encoding_;
  Ledger ledger_;
  Result<Shelf::Listing> listing_ = Shelf::Listing{};
  std::map<std::string, Ending> endings_;
  std::optional<Current> current_;
  std::optional<Newest> newest_;
  std::deque<Stretch> delivered_;  // The newest, for give_back().
};

}  // namespace qeep
