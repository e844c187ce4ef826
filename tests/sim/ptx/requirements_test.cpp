#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "sim/ptx/error.hpp"
#include "sim/ptx/requirement_table.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ptx {
namespace {

using ::testing::HasSubstr;

std::string refusal(unsigned version, const std::string& target, const std::string& code,
                    const std::string& directive = "") {
  try {
    parse(".version " + std::to_string(version / 10) + '.' + std::to_string(version % 10) +
              "\n.target sm_" + target + "\n.entry k() " + directive + " {\n" + code + "\n}",
          "input");
  } catch (const PtxError& error) {
    return error.what();
  }
  return "";
}

TEST(Requirements, InstructionsBeginWherePtxasSaysThatTheyDo) {
  std::ifstream file{CUJIT_FIRST_TARGETS};
  unsigned count = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    SCOPED_TRACE(line);
    std::istringstream fields{line};
    std::string target;
    unsigned version = 0;
    std::string code;
    std::getline(fields >> target >> version, code);
    const auto* const first =
        std::ranges::find(first_versions, std::stoul(target), &FirstVersion::target);
    version = std::max(version, first->version);
    EXPECT_EQ(refusal(version, target, code), "");
    EXPECT_THAT(refusal(version - 1, target, code), HasSubstr("needs .version"));
    if (first != first_versions) {
      const unsigned older = target.ends_with('a') ? first->target : first[-1].target;
      EXPECT_THAT(refusal(90, std::to_string(older), code), HasSubstr("needs .target"));
    }
    ++count;
  }
  EXPECT_GT(count, 200);
}

TEST(Requirements, ARefusalGivesTheLineAndTheCure) {
  EXPECT_EQ(refusal(87, "90", "wgmma.fence.sync.aligned;"),
            "input, line 4; error: 'wgmma.fence.sync.aligned' needs .target sm_90a, but the module "
            "has sm_90");
  EXPECT_EQ(
      refusal(78, "90", "elect.sync r|p, -1;"),
      "input, line 4; error: 'elect.sync' needs .version 8.0 or later, but the module has 7.8");
}

TEST(Requirements, LaterTargetsLackSomeInstructions) {
  EXPECT_THAT(refusal(87, "100a", "wgmma.fence.sync.aligned;"), HasSubstr("needs .target sm_90a"));
  EXPECT_THAT(refusal(87, "120a", "tcgen05.fence::after_thread_sync;"), HasSubstr("sm_110a"));
  EXPECT_EQ(refusal(87, "120a", "setmaxnreg.inc.sync.aligned.u32 64;"), "");
}

TEST(Requirements, DirectivesAndTargetsHaveThemToo) {
  EXPECT_THAT(refusal(87, "80", "", ".reqnctapercluster 2"), HasSubstr("sm_90 or later"));
  EXPECT_THAT(refusal(78, "90a", ""), HasSubstr("'.target sm_90a' needs .version 8.0"));
}

}  // namespace
}  // namespace cujit::sim::ptx
