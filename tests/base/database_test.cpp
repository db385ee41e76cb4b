#include "base/database.h"

#include "tests/support/support.h"

namespace qeep {
namespace {

using testing::HasSubstr;

constexpr const char* kCountCaptures = "SELECT count(*) FROM capture";

Schema one_table() {
  return {.upgrades = {{1, "CREATE TABLE capture (name TEXT, spent INTEGER);"}}};
}

TEST(Database, AFailedTransactionLeavesNothing) {
  const test::Scratch scratch;
  Database database{scratch.path(), one_table()};
  EXPECT_FALSE(database.transaction([&]() -> Status {
    QEEP_TRY(database.run("INSERT INTO capture VALUES (?, 1)", {"'; DROP TABLE capture; --"}));
    return unavailable("no");
  }));
  EXPECT_EQ(test::must(database.run(kCountCaptures)).at(0).get<std::int64_t>(0), 0);
}

TEST(Database, IsNeverSilentlyRecreated) {
  const test::Scratch scratch;
  const auto problem = [&] {
    return test::error_of(Database{scratch.path(), one_table()}.run(kCountCaptures));
  };
  EXPECT_EQ(problem(), "(no error)");

  test::must(Database{scratch.path(), one_table()}.run("PRAGMA user_version = 99"));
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

TEST(Database, RunsEachUpgradeOnceAndInTheOrderOfTheFormats) {
  const test::Scratch scratch;
  Schema schema = one_table();
  EXPECT_FALSE(Database(scratch.path(), schema).problem());
  schema.upgrades.push_back({3, "UPDATE capture SET spent = spent * 10;"});
  schema.upgrades.push_back({2, "INSERT INTO capture VALUES ('a', 7);"});
  for (int start = 0; start < 2; ++start) {
    const auto rows =
        test::must(Database{scratch.path(), schema}.run("SELECT sum(spent) FROM capture"));
    EXPECT_EQ(rows.at(0).get<std::int64_t>(0), 70);
  }
}

}  // namespace
}  // namespace qeep
