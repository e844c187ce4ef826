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

TEST(Reporter, PrintsOneLineOfTheToolkitAndRecordsThemAll) {
  const std::string deep = CUDA_INCLUDE_FOLDER "/crt/../cuda_fp16.hpp";
  const std::string called = CUDA_INCLUDE_FOLDER "/cuda_fp16.h";
  std::string printed;
  std::string recorded;
  Reporter reporter{{},
                    [&](const std::string& text) { printed = text; },
                    [&](const auto& /*key*/, const auto& json, auto /*count*/) { recorded = json; },
                    [](const Suppression& /*rule*/) {}};
  const CodeLocation code{9, {{deep, 1}, {called, 2}, {"own.cuh", 3}, {"k.cu", 4}}};
  reporter.add({Check::race, "summary", "", {{.action = "read", .code = code}}});
  EXPECT_THAT(printed, testing::EndsWith("read at <cuda_fp16.hpp>:1, from own.cuh:3, from k.cu:4"));
  EXPECT_THAT(recorded, testing::HasSubstr(called + ":2"));
}

}  // namespace
}  // namespace cujit::sim::check
