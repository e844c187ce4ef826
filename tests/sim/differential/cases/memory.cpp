#include <fmt/format.h>

#include "groups.hpp"

namespace cujit::differential {
namespace {

/// A way to reach the thread's cell.
struct Space {
  std::string_view note;
  std::string_view suffix;
  std::string_view setup;
  std::string_view address;
};

constexpr Space global{"", ".global", "", "%global"};
constexpr Space shared{"", ".shared", "", "%shared"};
constexpr Space local{"", ".local", ".local .align 16 .b8 own[32]; mov.u64 %x0, own;", "%x0"};
constexpr Space generic_global{"to-global", "", "cvta.global.u64 %x0, %global;", "%x0"};
constexpr Space generic_shared{"to-shared", "",
                               "cvt.u64.u32 %x0, %shared; cvta.shared.u64 %x0, %x0;", "%x0"};
constexpr Space generic_local{"to-local", "",
                              ".local .align 16 .b8 own[32]; cvta.local.u64 %x0, own;", "%x0"};

/// In `body`, {0} is the space's suffix and {1} the address.
CaseOptions in_space(const Space& space, const std::string& body, unsigned threads) {
  return {.body = fmt::format("{} {}", space.setup,
                              fmt::format(fmt::runtime(body), space.suffix, space.address)),
          .note = std::string{space.note},
          .threads = threads};
}

void add_accesses(Group& group, const Space& space) {
  const auto add = [&](std::string_view op, std::string_view types, std::string_view signature,
                       const std::string& body) {
    group.add(fmt::format("{}{}{}", op, space.suffix, types), signature,
              in_space(space, "st{0}.v2.b64 [{1}], {{%a0, %a1}}; " + body, 128));
  };
  add("ld", ".{b,u,s}8", "b16 b32 b64 = b64 b64",
      "$op %d0, [{1}+1]; $op %d1, [{1}+7]; $op %d2, [{1}+8];");
  add("ld", ".{b,u,s}16", "b16 b32 b64 = b64 b64",
      "$op %d0, [{1}+2]; $op %d1, [{1}+6]; $op %d2, [{1}+8];");
  add("ld", ".{b,u,s}32", "b32 b64 = b64 b64", "$op %d0, [{1}+4]; $op %d1, [{1}+8];");
  add("ld", ".{f32,b64,s64,f64}", "T = b64 b64", "$op %d0, [{1}+8];");
  add("ld", ".v2.{u8,s8,s16,u32,f32,u64,f64}", "T T = b64 b64", "$op {{%d0, %d1}}, [{1}];");
  add("ld", ".v4.{u8,s8,u16,s16,s32,f32}", "b32*4 = b64 b64", "$op {{%d0, %d1, %d2, %d3}}, [{1}];");

  const std::string read_back = " ld{0}.v2.b64 {{%d0, %d1}}, [{1}];";
  add("st", ".{u8,s8,b16,u32,b64}", "b64 b64 = b64*3", "$op [{1}+8], %a2;" + read_back);
  add("st", ".v2.{u8,u16,f32,f64}", "b64 b64 = b64 b64 T T",
      "$op [{1}], {{%a2, %a3}};" + read_back);
  add("st", ".v4.{u8,u16,b32}", "b64 b64 = b64 b64 T*4",
      "$op [{1}], {{%a2, %a3, %a4, %a5}};" + read_back);
}

void add_moves(Group& group) {
  const auto add = [&](const char* op, const char* signature, const char* body, const char* note) {
    group.add(op, signature, {.body = body, .note = note, .threads = 128});
  };
  add("mov.{pred,b16,u32,f32,s64,f64}", "T = T", "", "");
  add("mov.b32", "T = b16 b16", "$op %d0, {%a0, %a1};", "pack");
  add("mov.b64", "T = b32 b32", "$op %d0, {%a0, %a1};", "pack");
  add("mov.b64", "T = b16*4", "$op %d0, {%a0, %a1, %a2, %a3};", "pack4");
  add("mov.b32", "b16 b16 = T", "$op {%d0, %d1}, %a0;", "unpack");
  add("mov.b64", "b32 = T", "$op {_, %d0}, %a0;", "unpack");
  add("mov.b64", "b16*4 = T", "$op {%d0, %d1, %d2, %d3}, %a0;", "unpack4");
  add("isspacep.{global,shared,local}", "pred pred = b32",
      "cvt.u64.u32 %x0, %shared; cvta.shared.u64 %x0, %x0; $op %d0, %x0; $op %d1, %global;", "");
}

void add_atomics(Group& group, const Space& space) {
  const auto add = [&](std::string_view op, std::string_view forms, int bits,
                       std::string_view signature, std::string_view operands) {
    const auto body = fmt::format(
        "st{{0}}.b{0} [{{1}}], %a0; $op {1}; ld.volatile{{0}}.b{0} %d0, [{{1}}];", bits, operands);
    group.add(fmt::format("{}{}.{}", op, space.suffix, forms), signature,
              in_space(space, body, 1024));
  };
  const auto add_both = [&](std::string_view forms, int bits) {
    add("atom", forms, bits, "T T = T T", "%d1, [{1}], %a1");
    add("red", forms, bits, "T = T T", "[{1}], %a1");
  };
  add_both("add.noftz.{f16,bf16}", 16);
  add_both("{and.b32,or.b32,xor.b32,inc.u32,dec.u32,add.f32,add.noftz.f16x2,add.noftz.bf16x2}", 32);
  add_both("{add,min,max}.{u,s}32", 32);
  add_both("{and.b64,or.b64,xor.b64,add.u64,add.f64,min.u64,min.s64,max.u64,max.s64}", 64);
  for (const int bits : {16, 32, 64}) {
    add("atom", fmt::format("cas.b{}", bits), bits, "T T = T T T", "%d1, [{1}], %a1, %a2");
    if (bits > 16) add("atom", fmt::format("exch.b{}", bits), bits, "T T = T T", "%d1, [{1}], %a1");
  }
}

}  // namespace

void add_memory_cases(Group& group) {
  for (const Space& space :
       {global, shared, local, generic_global, generic_shared, generic_local}) {
    add_accesses(group, space);
  }
  group.add(
      "{ld.global.nc,ldu.global,ld.global.ca,ld.global.cg,ld.global.cs,ld.global.lu,"
      "ld.global.cv,ld.volatile.global,ld.relaxed.gpu.global,ld.acquire.sys}.{s8,u32}",
      "b32 = b64", {.body = "ld.param.u64 %x0, [in]; $op %d0, [%x0+16];", .threads = 32});
  for (const int bytes : {4, 8, 16}) {
    group.add("cp.async.ca.shared.global", "b64 b64 = b64 b64 count",
              {.body = fmt::format("st.global.v2.b64 [%global], {{%a0, %a1}}; "
                                   "st.shared.v2.b64 [%shared], {{%a1, %a0}}; bar.sync 0; "
                                   "rem.u32 %r0, %a2, {0} + 1; and.b32 %r0, %r0, 28; "
                                   "$op [%shared], [%global], {0}, %r0; cp.async.wait_all; "
                                   "ld.shared.v2.b64 {{%d0, %d1}}, [%shared];",
                                   bytes),
               .note = std::to_string(bytes),
               .threads = 128});
  }
  add_moves(group);
}

void add_atomic_cases(Group& group) {
  for (const Space& space : {global, shared, generic_global, generic_shared}) {
    add_atomics(group, space);
  }
  group.add("atom.{relaxed,acquire,release,acq_rel}.{cta,gpu,sys}.global.add.u32", "T = T",
            {.body = "ld.param.u64 %x0, [scratch]; $op %r0, [%x0], %a0; bar.sync 0; "
                     "ld.volatile.global.u32 %d0, [%x0];",
             .note = "contended",
             .threads = 128});
  group.add(
      "atom.global.add.v2.f32", "T*4 = T*4",
      {.body = "st.global.v2.b32 [%global], {%a0, %a1}; $op {%d0, %d1}, [%global], {%a2, %a3}; "
               "ld.volatile.global.v2.b32 {%d2, %d3}, [%global];",
       .threads = 512});
}

}  // namespace cujit::differential
