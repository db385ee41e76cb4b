#include <sodium.h>
#include <sys/resource.h>

#include <exception>

#include "base/draft.h"
#include "cli/commands.h"

namespace qeep::cli {
namespace {

void add_commands(Command root) {
  add_random(root);
  add_status(root);
  add_key(root);
  add_vrf(root);
  add_sign(root);
  add_encapsulate(root);
  add_schedule(root);
#if QEEP_BEACON
  add_beacon(root);
#endif
  add_source(root);
  add_reload(root);
  add_report(root);
  add_metrics(root);
  add_assess(root);
}

}  // namespace
}  // namespace qeep::cli

int main(int argc, char** argv) try {
  const rlimit no_core_dump{0, 0};
  QEEP_CHECK(setrlimit(RLIMIT_CORE, &no_core_dump) == 0 && sodium_init() >= 0);
  qeep::Draft::remove_on_fatal_signals();
  return qeep::cli::run_program(argc, argv, qeep::cli::add_commands);
} catch (const std::exception& error) {
  // Out of memory, or a reply that lacks a field.
  (void)std::fprintf(stderr, "qeep: %s\n", error.what());
  return 3;
}
