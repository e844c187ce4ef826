#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cujit/nvtx.hpp>

namespace {

std::vector<std::string> seen;

int push(const char* name) {
  seen.push_back(std::string{"push "} + name);
  return 0;
}

int pop() {
  seen.emplace_back("pop");
  return 0;
}

void mark(const char* name) { seen.push_back(std::string{"mark "} + name); }

/// Attaches as a profiler does.
int attach(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  *table[NVTX_CBID_CORE_MarkA] = reinterpret_cast<NvtxFunctionPointer>(mark);
  return 1;
}

TEST(Nvtx, AProfilerSeesNestedRangesAndMarks) {
  InitializeInjectionNvtx2_fnptr = attach;
  {
    const cujit::NvtxRange outer{"outer"};
    const cujit::NvtxRange inner{std::string{"inner"}};
    cujit::nvtx_mark("now");
  }
  EXPECT_THAT(seen, testing::ElementsAre("push outer", "push inner", "mark now", "pop", "pop"));
}

}  // namespace
