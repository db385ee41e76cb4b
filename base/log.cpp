#include "base/log.h"

#include <sys/stat.h>

#include <cstdlib>

#include "base/files.h"
#include "base/text.h"

namespace qeep {
namespace {

// systemd.exec(5): JOURNAL_STREAM names the device and inode of the stream to the journal.
bool stderr_is_journal() {
  const char* stream = secure_getenv("JOURNAL_STREAM");
  struct stat info{};
  return stream != nullptr && fstat(STDERR_FILENO, &info) == 0 &&
         stream == fmt::format("{}:{}", info.st_dev, info.st_ino);
}

std::string prefix_for(Severity severity) {
  static const bool journal = stderr_is_journal();
  if (journal) return fmt::format("<{}>", static_cast<int>(severity));
  const std::string program = program_invocation_short_name;
  if (severity == Severity::kInfo) return program + ": ";
  return program + (severity == Severity::kWarning ? ": warning: " : ": error: ");
}

}  // namespace

void log_line(Severity severity, std::string_view message) {
  const std::string line = prefix_for(severity) + printable(message) + '\n';
  (void)write_all(STDERR_FILENO, bytes_of(line));
}

}  // namespace qeep
