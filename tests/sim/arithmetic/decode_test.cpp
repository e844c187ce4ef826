// What arithmetic is refused. The differential test checks the results of what is not.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sim/exec/image.hpp"

namespace cujit::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// What is unsupported in a kernel whose line 6 is `instruction`.
std::vector<std::string> unsupported_in(const std::string& instruction) {
  const std::string text =
      ".version 8.8\n.target sm_100a\n.address_size 64\n.entry k() {\n"
      ".reg .pred %p; .reg .b16 %h; .reg .b32 %r; .reg .b64 %x;\n" +
      instruction + ";\nret;\n}\n";
  return Image{PtxSource{text}}.kernels()[0].unsupported;
}

TEST(ArithmeticDecoding, AcceptsValidInstructions) {
  EXPECT_THAT(unsupported_in("fma.rz.f64 %x, %x, %x, %x"), ElementsAre());
}

TEST(ArithmeticDecoding, RejectsInvalidFormsWithTheirReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"add.b32 %r, %r, %r", "unexpected type .b32"},
      {"add.s8 %h, %h, %h", "unexpected type .s8"},
      {"neg.u32 %r, %r", "unexpected type .u32"},
      {"sqrt.s32 %r, %r", "unexpected type .s32"},
      {"fma.lo.s32 %r, %r, %r, %r", "unexpected type .s32"},
      {"mul.s32 %r, %r, %r", "expected one of .lo .hi"},
      {"mul.wide.s64 %x, %x, %x", "unexpected type .s64"},
      {"addc.u16 %h, %h, %h", "unexpected type .u16"},
      {"div.f32 %r, %r, %r", "rounding modifier"},
      {"div.rn.f16 %h, %h, %h", "unexpected type .f16"},
      {"add.approx.f32 %r, %r, %r", "no such approximate form"},
      {"sin.f32 %r, %r", "expected one of .approx"},
      {"setp.f32 %p, %r, %r", "expected a comparison"},
      {"setp.ltu.s32 %p, %r, %r", "unexpected type .s32"},
      {"lop3.b32 %r, %r, %r, %r, %r", "must be a constant"},
      {"cvt.s32.f32 %r, %r", "integer rounding modifier"},
      {"cvt.f16.f32 %h, %r", "rounding modifier"},
      {"vadd4.u32.u32.u32 %r, %r.b0128, %r, %r", "selector"},
      {"vadd2.u32.u32.u32 %r, %r.h0, %r, %r", "selector"},
      {"add.s32 %r, %r", "too few operands"},
      {"add.s32 %r, %r, %r, %r", "too many operands"},
  };
  for (const auto& [instruction, reason] : cases) {
    EXPECT_THAT([text = instruction] { unsupported_in(text); },
                testing::ThrowsMessage<PtxError>(HasSubstr(reason)))
        << instruction;
  }
}

TEST(ArithmeticDecoding, NamesValidFormsThatItDoesNotRun) {
  for (const std::string instruction :
       {"cvt.rs.f16x2.f32 %r, %r, %r, %r", "fma.rn.oob.f16 %h, %h, %h, %h",
        "vadd.u32.u32.u32.sat %r, %r, %r", "vadd.s32.s32.s32.min %r, %r, %r, %r",
        "vsub.s32.s32.s32 %r.h1, %r, %r, %r", "vmad.s32.s32.s32 %r, %r, %r, %r"}) {
    const std::string mnemonic = instruction.substr(0, instruction.find(' '));
    EXPECT_THAT(unsupported_in(instruction), ElementsAre(HasSubstr(mnemonic)));
  }
}

}  // namespace
}  // namespace cujit::sim
