#include <fmt/format.h>

#include "groups.hpp"

namespace cujit::differential {
namespace {

void add_carry_cases(Group& group) {
  // The last input sets the carry flag, and the last output reads it.
  const auto with_carry = [](std::string_view set, std::string_view operands,
                             std::string_view get) {
    return CaseOptions{.body =
                           fmt::format("selp.u32 %r0, 1, 0, %a0; {}; $op %d0, {}; {} %d1, 0, 0;",
                                       set, operands, get)};
  };
  constexpr auto carry = "add.cc.u32 %r0, %r0, 0xffffffff";
  constexpr auto borrow = "sub.cc.u32 %r0, 0, %r0";
  group.add("{add.cc,addc,addc.cc}.{u,s}{32,64}", "T u32 = pred T T",
            with_carry(carry, "%a1, %a2", "addc.u32"));
  group.add("{sub.cc,subc,subc.cc}.{u,s}{32,64}", "T u32 = pred T T",
            with_carry(borrow, "%a1, %a2", "subc.u32"));
  group.add("{mad.lo.cc,mad.hi.cc,madc.lo,madc.hi,madc.lo.cc,madc.hi.cc}.{u,s}{32,64}",
            "T u32 = pred T T T", with_carry(carry, "%a1, %a2, %a3", "addc.u32"));
  group.add("sub.cc.u32", "T T = T T",
            {.body = "$op %d0, %a0, %a1; addc.u32 %d1, 0, 0;", .note = "then-addc"});
  group.add("add.cc.u32", "T T = T T",
            {.body = "$op %d0, %a0, %a1; subc.u32 %d1, 0, 0;", .note = "then-subc"});
}

void add_bit_cases(Group& group) {
  group.add("{popc,clz}.b{32,64}", "u32 = T");
  group.add("brev.b{32,64}", "T = T");
  group.add("bfind{,.shiftamt}.{u,s}{32,64}", "u32 = T");
  group.add("fns.b32", "T = T count count",
            {.body = "and.b32 %r0, %a1, 31; rem.u32 %r1, %a2, 17; sub.s32 %r1, %r1, 8; "
                     "$op %d0, %a0, %r0, %r1;"});
  // Positions and lengths are defined up to 255.
  const std::string bytes = "and.b32 %a0, %a0, 255; and.b32 %a1, %a1, 255; ";
  group.add("bfe.{u,s}{32,64}", "T = count count T", {.body = bytes + "$op %d0, %a2, %a0, %a1;"});
  group.add("bfi.b{32,64}", "T = count count T T",
            {.body = bytes + "$op %d0, %a2, %a3, %a0, %a1;"});
  group.add("szext.{clamp,wrap}.{u,s}32", "T = T count");
  group.add("bmsk.{clamp,wrap}.b32", "T = count count");
}

}  // namespace

void add_integer_cases(Group& group) {
  group.add("{add,sub,mul.lo,mul.hi,div,rem,min,max}.{u,s}{16,32,64}", "T = T T");
  group.add("{add,sub}.sat.s32", "T = T T");
  group.add("{add,min,max}.{u,s}16x2", "T = T T");
  group.add("{min,max}.relu.{s32,s16x2}", "T = T T");
  group.add("mul.wide.{u,s}{16,32}", "W = T T");
  group.add("{mad.lo,mad.hi,sad}.{u,s}{16,32,64}", "T = T T T");
  group.add("mad.wide.{u,s}{16,32}", "W = T T W");
  group.add("{mad,mad24}.hi.sat.s32", "T = T T T");
  group.add("mul24.{lo,hi}.{u,s}32", "T = T T");
  group.add("mad24.{lo,hi}.{u,s}32", "T = T T T");
  group.add("{abs,neg}.s{16,32,64}", "T = T");
  group.add("dp4a.{u,s}32.{u,s}32", "b32 = b8x4 b8x4 b32");
  group.add("dp2a.{lo,hi}.{u,s}32.{u,s}32", "b32 = u16x2 b8x4 b32");
  group.add("{add,mul.hi,div,rem,max}.s{16,32,64}", "T = T",
            {.body = "$op %d0, %a0, -7;", .note = "immediate"});
  group.add("mul.wide.s{16,32}", "W = T", {.body = "$op %d0, %a0, -7;", .note = "immediate"});
  group.add("mad.lo.s{16,32,64}", "T = pred T T",
            {.body = "mov.$T %d0, %a1; @%a0 $op %d0, %d0, %a2, %d0;", .note = "guarded"});
  add_carry_cases(group);
  add_bit_cases(group);
}

void add_video_cases(Group& group) {
  const auto operands = [](std::string_view text, std::string_view note) {
    return CaseOptions{
        .body = fmt::format("$op {};", text), .note = std::string{note}, .threads = 512};
  };
  const CaseOptions plain{.threads = 512};
  for (const auto& [lanes, signature] :
       {std::pair{'2', "b32 = u16x2 u16x2 b32"}, std::pair{'4', "b32 = b8x4 b8x4 b32"}}) {
    const auto ops = fmt::format("v{{add,sub,avrg,absdiff,min,max}}{}", lanes);
    group.add(ops + ".{u32.u32.u32,s32.s32.s32,u32.s32.s32,s32.u32.s32}{,.sat,.add}", signature,
              plain);
    group.add(
        fmt::format("vset{}.{{u32.u32,s32.s32,s32.u32}}.{{eq,ne,lt,le,gt,ge}}{{,.add}}", lanes),
        signature, plain);
    group.add(ops + ".s32.s32.s32{.sat,.add}", signature,
              operands(lanes == '2' ? "%d0.h1, %a0.h02, %a1.h31, %a2"
                                    : "%d0.b310, %a0.b0527, %a1.b6134, %a2",
                       "selectors"));
  }
  const std::string scalar = "v{add,sub,absdiff,min,max}.{u32.u32.u32,s32.s32.s32,s32.u32.s32}";
  group.add(scalar, "b32 = b32 b32", plain);
  group.add(scalar + ".add", "b32 = b32 b32 b32", plain);
  group.add(scalar, "b32 = b32 b32", operands("%d0, %a0.b2, %a1.h1", "selectors"));
  const std::string shifts = "vsh{l,r}.{u32.u32,s32.s32}.u32.{clamp,wrap}";
  group.add(shifts, "b32 = b32 count", plain);
  group.add(shifts + ".add", "b32 = b32 count b32", plain);
  group.add("vset.{u32.u32,s32.s32,s32.u32}.{eq,ne,lt,le,gt,ge}", "b32 = b32 b32", plain);
  group.add("vset.s32.s32.lt.add", "b32 = b32 b32 b32", plain);
}

void add_logic_cases(Group& group) {
  group.add("{and,or,xor}.{pred,b16,b32,b64}", "T = T T");
  group.add("not.{pred,b16,b32,b64}", "T = T");
  group.add("cnot.b{16,32,64}", "T = T");
  group.add("{shl.b,shr.b,shr.u,shr.s}{16,32,64}", "T = T count");
  group.add("shf.{l,r}.{clamp,wrap}.b32", "T = T T count");
  group.add("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "T = b8x4 b8x4 T");
  for (const int table : {0x00, 0x01, 0x1e, 0x6a, 0x80, 0x96, 0xca, 0xe8, 0xfe, 0xff}) {
    group.add("lop3.b32", "T = T T T",
              {.body = fmt::format("$op %d0, %a0, %a1, %a2, {};", table),
               .note = fmt::format("{:#04x}", table)});
  }
  group.add("lop3.{and,or}.b32", "T pred = T T T pred",
            {.body = "$op %d0|%d1, %a0, %a1, %a2, 0x80, %a3;"});
  group.add("{and,or,xor}.pred", "T = T T T",
            {.body = "mov.pred %d0, %a2; @%a0 $op %d0, %d0, !%a1;", .note = "guarded"});
}

}  // namespace cujit::differential
