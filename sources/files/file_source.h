#pragma once

#include <deque>
#include <map>

#include "sources/files/capture_reader.h"
#include "sources/source.h"

namespace qeep {

// Spends a set of captures in the order of their names. Every sample is in the ledger, on
// disk, before it is delivered. In a folder, a bad file is reported and passed over.
class FileSource final : public Source {
 public:
  FileSource(std::unique_ptr<FileSet> files, SampleEncoding encoding, Database& database)
      : files_{std::move(files)}, encoding_{encoding}, ledger_{database} {}

  Pulled pull(Demand demand, Moment now) override;
  SourceFacts facts() const override;
  Watch watch(Interest interest) const override;
  bool look_around() override;
  std::optional<Preview> preview(std::size_t block_samples) const override;
  bool takes_samples_back() const override { return true; }
  void give_back(std::size_t count) override;

 private:
  enum class Notice : std::uint8_t { kNone, kInStatus };
  // Why a file has nothing more to give. It is tried again once it has changed.
  struct Ending {
    FileSet::Entry entry;
    Stall stall;
    Notice notice;
  };
  struct Current {
    FileSet::Entry entry;
    CaptureReader capture;
  };
  struct Stretch {
    CaptureId id;
    std::uint64_t first;
    std::uint64_t end;
  };

  struct Newest {
    FileSet::Entry entry;
    CaptureId id;
    std::uint64_t first;
  };

  bool has_ended(const FileSet::Entry& entry) const;
  void end(const FileSet::Entry& entry, Stall::Kind kind, std::string_view why, Notice notice);
  void end_on(const FileSet::Entry& entry, const Error& error);
  // An error from these is the ledger's. A file's own problems become its Ending.
  Status begin(const FileSet::Entry& entry);
  Result<Delivery> deliver(std::size_t wanted);
  Result<Delivery> claim(CaptureReader::Piece piece);
  void remember(const CaptureId& id, std::uint64_t first, std::uint64_t end);
  Stall nothing_left();
  std::string problems() const;

  std::unique_ptr<FileSet> files_;
  SampleEncoding encoding_;
  Ledger ledger_;
  Result<FileSet::Listing> listing_ = FileSet::Listing{};
  std::map<std::string, Ending> endings_;
  std::optional<Current> current_;
  std::optional<Newest> newest_;
  std::deque<Stretch> delivered_;  // The newest, for give_back().
};

}  // namespace qeep
