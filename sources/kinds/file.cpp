// The kind "file": one capture, or a folder of them.
#include "base/text.h"
#include "sources/files/file_source.h"
#include "sources/kind.h"

namespace qeep {
namespace {

struct FileSettings {
  std::string path;
  AfterUse after_use = AfterUse::kKeep;

  std::string place() const { return path; }
  std::unique_ptr<Source> open(const SourceContext& context) const {
    return std::make_unique<FileSource>(FileSet::on_disk(path), context, after_use);
  }
  bool operator==(const FileSettings&) const = default;
};

Result<SourceSettings> read_file_settings(const TableReader& table) {
  const auto path = QEEP_TRY(table.path("path"));
  if (!path) return bad_input("{}: this source needs a path", table.place());
  const std::string after_use = lower_case(QEEP_TRY(table.text("after_use")).value_or("keep"));
  if (after_use != "keep" && after_use != "delete") {
    return bad_input(R"({}: after_use must be "keep" or "delete")", table.place("after_use"));
  }
  return SourceSettings::of(
      FileSettings{*path, after_use == "keep" ? AfterUse::kKeep : AfterUse::kDelete});
}

}  // namespace

SourceSettings file_settings(std::string path) {
  return SourceSettings::of(FileSettings{std::move(path)});
}

SourceKind file_kind() {
  return {
      .name = "file", .keys = {"path", "after_use"}, .read = read_file_settings, .decodes = true};
}

}  // namespace qeep
