// The kind "file": one capture, or a folder of them.
#include "sources/files/file_source.h"
#include "sources/kind.h"

namespace qeep {
namespace {

struct FileSettings {
  std::string path;

  std::string place() const { return path; }
  std::unique_ptr<Source> open(const SourceContext& context) const {
    return std::make_unique<FileSource>(FileSet::on_disk(path), context.encoding, context.database);
  }
  bool operator==(const FileSettings&) const = default;
};

Result<SourceSettings> read_file_settings(const TableReader& table) {
  const auto path = QEEP_TRY(table.path("path"));
  if (!path) return bad_input("{}: this source needs a path", table.place());
  return file_settings(*path);
}

}  // namespace

SourceSettings file_settings(std::string path) {
  return SourceSettings::of(FileSettings{std::move(path)});
}

SourceKind file_kind() {
  return {.name = "file", .keys = {"path"}, .read = read_file_settings, .decodes = true};
}

}  // namespace qeep
