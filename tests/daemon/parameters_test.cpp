#include "daemon/varlink/parameters.h"

#include <gmock/gmock.h>

namespace qeep {
namespace {

struct WithLists {
  std::vector<std::string> names;
  std::optional<std::vector<std::int64_t>> numbers;
  QEEP_FIELDS(names, numbers)
};

// The parameters as they were read, or the name of the one that was refused.
std::string read_lists(const std::string& parameters) {
  auto request = std::get<varlink::Request>(
      varlink::parse_request(R"({"method":"a","parameters":{)" + parameters + "}}"));
  const auto read = varlink::take_parameters<WithLists>(request);
  return read ? json::encode(*read) : *read.error().parameters.parameter;
}

TEST(VarlinkParameters, MayBeLists) {
  EXPECT_EQ(read_lists(R"("names":["a","b"],"numbers":[-1])"),
            R"({"names":["a","b"],"numbers":[-1]})");
  EXPECT_EQ(read_lists(R"("names":[])"), R"({"names":[],"numbers":null})");
  for (const char* wrong : {R"("a")", "[1]", "[null]", R"([["a"]])", R"([{"a":"b"}])", "null"}) {
    EXPECT_EQ(read_lists(std::string{R"("names":)"} + wrong), "names") << wrong;
  }
}

TEST(VarlinkParameters, ListsHaveALimit) {
  std::string items = "0";
  for (std::size_t i = 1; i < varlink::kMaxListItems; ++i) items += ",0";
  EXPECT_THAT(read_lists(R"("names":[],"numbers":[)" + items + ']'), testing::EndsWith("0]}"));
  EXPECT_EQ(read_lists(R"("names":[],"numbers":[0,)" + items + ']'), "numbers");
}

}  // namespace
}  // namespace qeep
