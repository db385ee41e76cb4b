#include "sources/files/file_source.h"

#include <algorithm>

#include "base/text.h"

namespace qeep {

bool FileSource::look_around() {
  listing_ = files_->list().at(files_->path());
  if (!listing_) return false;
  std::erase_if(endings_, [this](const auto& ending) {
    const auto& entries = listing_->entries;
    const auto now = std::ranges::lower_bound(entries, ending.first, {}, &FileSet::Entry::path);
    return now == entries.end() || *now != ending.second.entry;
  });
  return facts().bytes_left > 0;
}

bool FileSource::has_ended(const FileSet::Entry& entry) const {
  return endings_.contains(entry.path);
}

void FileSource::end(const FileSet::Entry& entry, Stall::Kind kind, std::string_view why,
                     Notice notice) {
  endings_.insert_or_assign(entry.path,
                            Ending{entry, {kind, fmt::format("{}: {}", entry.path, why)}, notice});
  current_.reset();
}

void FileSource::end_on(const FileSet::Entry& entry, const Error& error) {
  const bool wrong_content = error.kind == ErrorKind::kBadInput;
  end(entry, wrong_content ? Stall::Kind::kRefused : Stall::Kind::kUnreachable, error.message,
      Notice::kInStatus);
}

Status FileSource::begin(const FileSet::Entry& entry) {
  if (entry.size == 0) {
    end(entry, Stall::Kind::kExhausted, "the file is empty; write a capture to it", Notice::kNone);
    return Ok{};
  }
  auto file = files_->open(entry.path);
  auto capture = file ? CaptureReader::identify(**file, encoding_) : file.error();
  if (!capture) {
    end_on(entry, capture.error());
  } else if (!*capture) {
    end(entry, Stall::Kind::kExhausted,
        fmt::format("too short: the start-up test alone takes {} samples; record more",
                    format_count(CaptureId::head_size(encoding_.bits))),
        Notice::kInStatus);
  } else {
    (*capture)->skip_to(QEEP_TRY(ledger_.spent((*capture)->id())));
    current_.emplace(Current{entry, **std::move(capture)});
  }
  return Ok{};
}

Result<Delivery> FileSource::claim(CaptureReader::Piece piece) {
  Delivery delivery{.ends_batch = piece.at_end};
  if (piece.samples.empty()) return delivery;
  CaptureReader& capture = current_->capture;
  const std::uint64_t end = piece.first + piece.samples.size();
  const std::uint64_t spent = QEEP_TRY(ledger_.claim(capture.id(), end));
  capture.skip_to(spent);  // Another source may be reading a copy.

  const std::uint64_t first = std::clamp(spent, piece.first, end);
  const std::uint64_t head = CaptureId::head_size(encoding_.bits);
  piece.samples.drop_front(first - piece.first);
  delivery.samples = std::move(piece.samples);
  delivery.start_up = head - std::min(head, first);
  remember(capture.id(), std::max(first, head), end);
  newest_ = {current_->entry, capture.id(), first};
  return delivery;
}

void FileSource::remember(const CaptureId& id, std::uint64_t first, std::uint64_t end) {
  constexpr std::size_t kMostStretches = 4096;
  if (first >= end) return;
  if (!delivered_.empty() && delivered_.back().id == id && delivered_.back().end == first) {
    delivered_.back().end = end;
    return;
  }
  delivered_.push_back({id, first, end});
  if (delivered_.size() > kMostStretches) delivered_.pop_front();
}

Result<Delivery> FileSource::deliver(std::size_t wanted) {
  const FileSet::Entry entry = current_->entry;
  auto file = files_->open(entry.path);
  auto piece = file ? current_->capture.read(**file, wanted) : file.error();
  if (!piece || !*piece) {
    if (!piece) end_on(entry, piece.error());
    current_.reset();
    return Delivery{.ends_batch = true};
  }
  const std::optional<Error> flaw = (*piece)->flaw;
  Delivery delivery = QEEP_TRY(claim(**std::move(piece)));
  if (flaw && flaw->kind == ErrorKind::kBadInput) {
    end_on(entry, *flaw);
  } else if (delivery.ends_batch) {
    end(entry, Stall::Kind::kExhausted, flaw ? flaw->message : "all of it is spent; add new data",
        flaw ? Notice::kInStatus : Notice::kNone);
  }
  return delivery;
}

Pulled FileSource::pull(Demand demand, Moment /*now*/) {
  const auto ledger_failed = [this](const Error& error) {
    current_.reset();  // What was read is not claimed, so it will be read again.
    return Stall{Stall::Kind::kUnreachable, error.message};
  };
  if (!current_) look_around();
  if (!current_ && !listing_) {
    const bool lasting = listing_.error().kind == ErrorKind::kBadInput;
    return Stall{lasting ? Stall::Kind::kRefused : Stall::Kind::kUnreachable,
                 listing_.error().message};
  }
  for (std::size_t i = 0; !current_ && i < listing_->entries.size(); ++i) {
    if (has_ended(listing_->entries[i])) continue;
    if (const Status begun = begin(listing_->entries[i]); !begun) {
      return ledger_failed(begun.error());
    }
  }
  if (!current_) return nothing_left();
  Result<Delivery> delivery = deliver(demand.samples);
  if (!delivery) return ledger_failed(delivery.error());
  return *std::move(delivery);
}

Stall FileSource::nothing_left() {
  Stall stall{Stall::Kind::kExhausted};
  if (!listing_->is_folder) {
    stall = endings_.at(listing_->entries.at(0).path).stall;
  } else {
    const std::string skipped = problems();
    stall.reason = fmt::format("{}: no file has unspent samples; {}", files_->path(),
                               skipped.empty() ? "add a capture" : skipped);
  }
  // A read error can pass without the file changing.
  std::erase_if(endings_, [](const auto& ending) {
    return ending.second.stall.kind == Stall::Kind::kUnreachable;
  });
  return stall;
}

std::string FileSource::problems() const {
  const auto is_problem = [](const auto& ending) {
    return ending.second.notice == Notice::kInStatus;
  };
  const auto count = std::ranges::count_if(endings_, is_problem);
  if (count == 0) return "";
  return fmt::format("passed over {}{}", count > 1 ? fmt::format("{} files, first ", count) : "",
                     std::ranges::find_if(endings_, is_problem)->second.stall.reason);
}

SourceFacts FileSource::facts() const {
  SourceFacts facts{.samples_left = 0, .bytes_left = 0, .reader = files_->reader_name()};
  if (!listing_) return facts;
  for (const FileSet::Entry& entry : listing_->entries) {
    if (has_ended(entry)) continue;
    const bool is_current = current_ && current_->entry.path == entry.path;
    const std::uint64_t read = is_current ? current_->capture.byte_offset() : 0;
    const std::uint64_t left = entry.size - std::min(entry.size, read);
    *facts.bytes_left += left;
    *facts.samples_left += max_samples(encoding_, left);
  }
  if (listing_->is_folder) facts.note = problems();
  return facts;
}

// Polling sees what inotify does not: network file systems, and a file that is kept open.
Watch FileSource::watch(Interest /*interest*/) const {
  const std::size_t files = listing_ ? listing_->entries.size() : 0;
  return {files_->change_fd(), std::chrono::seconds{2} + files * std::chrono::milliseconds{10}};
}

std::optional<Preview> FileSource::preview(std::size_t block_samples) const {
  if (!newest_) return std::nullopt;
  const std::uint64_t block = newest_->first / block_samples;
  const auto read = [open = files_->opener(newest_->entry.path), id = newest_->id, block,
                     block_samples,
                     encoding = encoding_](const std::stop_token& stop) -> Result<SecretBytes> {
    const std::unique_ptr<OpenFile> file = QEEP_TRY(open());
    std::optional<CaptureReader> capture = QEEP_TRY(CaptureReader::identify(*file, encoding));
    if (!capture || capture->id() != id) return unavailable("the file changed meanwhile");
    return capture->read_block(*file, (block + 1) * block_samples, block_samples, stop);
  };
  return Preview{fmt::format("{}@{}", newest_->id.of_samples, block),
                 max_samples(encoding_, newest_->entry.size), read};
}

void FileSource::give_back(std::size_t count) {
  current_.reset();
  for (; count > 0 && !delivered_.empty(); delivered_.pop_back()) {
    const Stretch& newest = delivered_.back();
    const std::uint64_t unused = std::min<std::uint64_t>(count, newest.end - newest.first);
    // If this fails the samples stay spent, which is safe.
    (void)ledger_.release(newest.id, newest.end - unused, newest.end);
    count -= unused;
  }
  delivered_.clear();
  endings_.clear();
}

}  // namespace qeep
