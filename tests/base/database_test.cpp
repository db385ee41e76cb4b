#include "base/database.h"

#include "tests/support/support.h"

namespace qeep {
namespace {

using testing::HasSubstr;

constexpr const char* kCountCaptures = "SELECT count(*) FROM capture";

TEST(Database, AFailedTransactionLeavesNothing) {
  const test::Scratch scratch;
  Database database{scratch.path()};
  EXPECT_FALSE(database.transaction([&]() -> Status {
    QEEP_TRY(database.run("INSERT INTO capture VALUES (?, 1)", {"'; DROP TABLE capture; --"}));
    return unavailable("no");
  }));
  EXPECT_EQ(test::must(database.run(kCountCaptures)).at(0).get<std::int64_t>(0), 0);
}

TEST(Database, IsNeverSilentlyRecreated) {
  const test::Scratch scratch;
  const auto problem = [&] { return test::error_of(Database{scratch.path()}.run(kCountCaptures)); };
  EXPECT_EQ(problem(), "(no error)");

  test::must(Database{scratch.path()}.run("PRAGMA user_version = 99"));
  EXPECT_THAT(problem(), HasSubstr("later qeep"));
  test::write_bytes(scratch / "state.db", test::simulated(8192, 1));
  EXPECT_THAT(problem(), HasSubstr("restore it"));
  test::write_bytes(scratch / "state.db", {});
  EXPECT_THAT(problem(), HasSubstr("missing or empty"));
  std::filesystem::remove(scratch / "state.db");
  EXPECT_THAT(problem(), HasSubstr("missing or empty"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "state.db"));

  std::filesystem::remove(scratch / "state.stamp");
  EXPECT_EQ(problem(), "(no error)");
}

}  // namespace
}  // namespace qeep
