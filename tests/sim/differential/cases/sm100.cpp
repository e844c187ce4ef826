// Instructions newer than the GPU that recorded the results, each with what the ISA says it equals.

#include <fmt/format.h>

#include "groups.hpp"

namespace cujit::differential {
namespace {

void add_pairs(Group& group, std::string_view pattern, int sources) {
  for (const std::string& op : expand_braces(pattern)) {
    std::string unpack;
    std::string low = op + ".f32 %r0";
    std::string high = op + ".f32 %r1";
    for (int i = 0; i < sources; ++i) {
      unpack += fmt::format("mov.b64 {}, %a{}; ", register_list("%r", 2 * i, 2), i);
      low += fmt::format(", %r{}", 2 * i);
      high += fmt::format(", %r{}", 2 * i + 1);
    }
    group.add(op + ".f32x2", fmt::format("T = T*{}", sources),
              {.stand_in = fmt::format("{}{}; {}; mov.b64 %d0, {{%r0, %r1}};", unpack, low, high)});
  }
}

void add_mixed_precision(Group& group, std::string_view half) {
  for (const std::string& op : expand_braces("{add,sub}{,.rz,.rp}{,.sat}.f32")) {
    group.add(fmt::format("{}.{}", op, half), "f32 = T f32",
              {.stand_in = fmt::format("cvt.f32.{} %r0, %a0; {} %d0, %r0, %a1;", half, op)});
  }
  for (const std::string& op : expand_braces("fma.{rn,rm}{,.sat}.f32")) {
    group.add(
        fmt::format("{}.{}", op, half), "f32 = T T f32",
        {.stand_in = fmt::format(
             "cvt.f32.{0} %r0, %a0; cvt.f32.{0} %r1, %a1; {1} %d0, %r0, %r1, %a2;", half, op)});
  }
}

}  // namespace

void add_sm100_cases(Group& group) {
  add_pairs(group, "{add,sub,mul}{,.rz,.rm,.rp}{,.ftz}", 2);
  add_pairs(group, "fma.{rn,rz,rm,rp}{,.ftz}", 3);
  add_mixed_precision(group, "f16");
  add_mixed_precision(group, "bf16");
  for (const std::string& op : expand_braces("{min,max}{,.ftz}{,.NaN}")) {
    const auto twice = fmt::format("{0}.f32 %d0, %a0, %a1; {0}.f32 %d0, %d0, %a2;", op);
    group.add(op + ".f32", "T = T T T", {.stand_in = twice});
    group.add(op + ".abs.f32", "T = T T T",
              {.stand_in = "abs.f32 %a0, %a0; abs.f32 %a1, %a1; abs.f32 %a2, %a2; " + twice});
  }
  for (const std::string& op : expand_braces("cvt.{rn,rz}{,.relu}")) {
    group.add(op + ".satfinite.tf32.f32", "S = T",
              {.stand_in = op + ".tf32.f32 %d0, %a0; testp.infinite.f32 %p, %d0; "
                                "@%p sub.u32 %d0, %d0, 0x2000;"});
  }
}

}  // namespace cujit::differential
