#include "daemon/server/allowances.h"
#include "daemon/varlink/request.h"
#include "tests/support/support.h"

namespace qeep {
namespace {

using varlink::Malformed;
using varlink::parse_request;

TEST(VarlinkRequest, KeepsTheTypesOfParameters) {
  const auto request = std::get<varlink::Request>(parse_request(
      R"({"parameters":{"a":-1,"b":"x","c":null,"d":{"a":2},"e":1.5,"f":18446744073709551615},
          "more":false,"extension":{"method":"no"},"method":"i.M"})"));
  EXPECT_EQ(request.method, "i.M");
  EXPECT_EQ(request.parameters.size(), 6U);
  EXPECT_EQ(std::get<std::int64_t>(*request.find("a")), -1);
  EXPECT_EQ(std::get<std::string>(*request.find("b")), "x");
  EXPECT_EQ(request.find("c"), nullptr);
  for (const char* name : {"d", "e", "f"}) {
    EXPECT_TRUE(std::holds_alternative<varlink::OtherValue>(*request.find(name))) << name;
  }
}

TEST(VarlinkRequest, RefusesWhatIsNotACall) {
  for (const char* bad : {"", "[]", "1", "{}", R"({"method":1})", R"({"method":"a"}x)",
                          R"({"method":"a","parameters":[]})", R"({"method":"a","more":1})",
                          R"({"method":"a","more":true,"oneway":true})", "{\"method\":\"\xff\"}"}) {
    EXPECT_EQ(std::get<Malformed>(parse_request(bad)), Malformed::kSyntax) << bad;
  }
}

TEST(VarlinkRequest, AllowsThirtyTwoLevels) {
  const auto nested = [](std::size_t levels) {
    return parse_request(R"({"method":"a","x":)" + std::string(levels - 1, '[') +
                         std::string(levels - 1, ']') + '}');
  };
  EXPECT_TRUE(std::holds_alternative<varlink::Request>(nested(32)));
  EXPECT_EQ(std::get<Malformed>(nested(33)), Malformed::kTooDeep);
}

TEST(Allowances, EachUserLeavesConnectionsForTheNext) {
  Allowances allowances{64};
  for (const auto& [user, expected] : {std::pair{1, 32}, {2, 16}, {3, 8}}) {
    int admitted = 0;
    while (allowances.admit(user)) ++admitted;
    EXPECT_EQ(admitted, expected);
  }
}

TEST(Allowances, ALightUserHasRoomWhenAllElseIsFull) {
  Allowances allowances{64};
  for (uid_t user = 1; user <= 4; ++user) {
    Allowances::Account& heavy = *allowances.admit(user);
    ASSERT_TRUE(allowances.has_room(heavy, Allowances::kBytesPerUser));
    allowances.update(heavy, 0, Allowances::kBytesPerUser);
    EXPECT_FALSE(allowances.has_room(heavy, 1));
  }
  const Allowances::Account& light = *allowances.admit(5);
  EXPECT_TRUE(allowances.has_room(light, kMiB));
  EXPECT_FALSE(allowances.has_room(light, 3 * kMiB));
}

}  // namespace
}  // namespace qeep
