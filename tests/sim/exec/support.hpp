#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "sim/exec/host_device.hpp"

namespace cujit::sim::testing {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline constexpr std::string_view ptx_header = ".version 8.7\n.target sm_90\n.address_size 64\n";

/// A kernel `k(unsigned* out)` whose `body` starts at line 6, after `globals` on line 4.
/// %t is the thread's index, %out the parameter, and %own the address of out[%t].
inline std::string kernel_ptx(std::string_view body, std::string_view globals = {}) {
  return fmt::format(
      "{}{}\n.entry k(.param .u64 out) {{ .reg .b32 %t, %r<9>; .reg .b64 %out, %own, %x<9>; "
      ".reg .pred %p<9>; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; "
      "mad.wide.u32 %own, %t, 4, %out;\n{}\n}}",
      ptx_header, globals, body);
}

/// The fault's whole text, or nothing.
inline std::string fault_of(const LaunchResult& result) {
  return result.fault ? result.fault->to_string() : "";
}

struct Outcome {
  LaunchResult result;
  std::vector<unsigned> out;
};

/// Runs `kernel_ptx` with an element of `out` for each thread of a block.
inline Outcome run_ptx(std::string_view body, const Launch& launch, std::string_view globals = {}) {
  Simulation simulation{kernel_ptx(body, globals)};
  const auto out = simulation.device.allocate<unsigned>(launch.block.volume());
  LaunchResult result = simulation.run("k", launch, out.data());
  return {std::move(result), {out.begin(), out.end()}};
}

/// The same where no fault is expected.
inline std::vector<unsigned> results_of(std::string_view body, unsigned threads,
                                        std::string_view globals = {}) {
  const Outcome outcome = run_ptx(body, {.block = {threads}}, globals);
  EXPECT_EQ(fault_of(outcome.result), "");
  return outcome.out;
}

}  // namespace cujit::sim::testing
