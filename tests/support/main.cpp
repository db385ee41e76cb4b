#include <gmock/gmock.h>
#include <sodium.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Properties are seeded, so a failure repeats. RC_PARAMS="seed=N" tries other cases.
  setenv("RC_PARAMS", "seed=1", 0);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  if (sodium_init() < 0) return EXIT_FAILURE;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
