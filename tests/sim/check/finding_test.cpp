#include "sim/check/finding.hpp"

#include <gmock/gmock.h>

namespace cujit::sim::check {
namespace {

TEST(Reporter, ARuleForOneAddressLeavesThoseOfTheSamePlace) {
  std::vector<std::string> printed;
  std::uint64_t recorded = 0;
  Reporter reporter{
      {.suppressions = {{Check::uninit, "known"}}},
      [&](const std::string& text) { printed.push_back(text); },
      [&](const auto& /*key*/, const auto& /*json*/, auto count) { recorded += count; },
      [](const Suppression& /*rule*/) {}};
  for (const char* address : {"known", "other", "known"}) {
    reporter.add({Check::uninit, "summary", address, {{.action = "read"}}});
  }
  EXPECT_THAT(printed, testing::ElementsAre(testing::HasSubstr("at other")));
  EXPECT_EQ(recorded, 1);
}

}  // namespace
}  // namespace cujit::sim::check
