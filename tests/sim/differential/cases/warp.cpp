#include <fmt/format.h>

#include "groups.hpp"

namespace cujit::differential {
namespace {

/// Runs `body`, whose member mask is %r31, in the whole warp and then in two divergent parts.
void add_collective(Group& group, std::string_view pattern, std::string_view signature,
                    const std::string& body) {
  group.add(pattern, signature, {.body = "mov.b32 %r31, -1; " + body, .threads = 512});
  group.add(pattern, signature,
            {.body = fmt::format("shr.u32 %r30, 0x0f0f3355, %lane; and.b32 %r30, %r30, 1; "
                                 "setp.eq.u32 %p, %r30, 0; @%p bra other; "
                                 "mov.b32 %r31, 0x0f0f3355; {0} bra done; "
                                 "other: mov.b32 %r31, 0xf0f0ccaa; {0} done:",
                                 body),
             .note = "divergent",
             .threads = 512});
}

struct Mma {
  std::string_view shape;
  std::string_view types;
  std::string_view factor;
  std::string_view sum;
  int a, b, c;  ///< Registers in each fragment.
};

constexpr Mma mma_forms[] = {
    {"m16n8k8", "f16.f16.f16.f16", "f16x2", "f16x2", 2, 1, 2},
    {"m16n8k8", "f32.f16.f16.f32", "f16x2", "f32", 2, 1, 4},
    {"m16n8k16", "f16.f16.f16.f16", "f16x2", "f16x2", 4, 2, 2},
    {"m16n8k16", "f32.f16.f16.f32", "f16x2", "f32", 4, 2, 4},
    {"m16n8k8", "f32.bf16.bf16.f32", "bf16x2", "f32", 2, 1, 4},
    {"m16n8k16", "f32.bf16.bf16.f32", "bf16x2", "f32", 4, 2, 4},
    {"m16n8k4", "f32.tf32.tf32.f32", "f32", "f32", 2, 1, 4},
    {"m16n8k8", "f32.tf32.tf32.f32", "f32", "f32", 4, 2, 4},
    {"m8n8k4", "f64.f64.f64.f64", "f64", "f64", 1, 1, 2},
};

void add_mma(Group& group, const Mma& form) {
  const auto opcode = fmt::format("mma.sync.aligned.{}.row.col.{}", form.shape, form.types);
  const auto signature = [&](std::string_view values) {
    return fmt::format("{0}*{1} = {2}_{3}*{4} {2}_{0}*{1}", form.sum, form.c, values, form.factor,
                       form.a + form.b);
  };
  const auto body = fmt::format("$op {}, {}, {}, {};", register_list("%d", 0, form.c),
                                register_list("%a", 0, form.a), register_list("%a", form.a, form.b),
                                register_list("%a", form.a + form.b, form.c));
  group.add(opcode, signature("whole"), {.body = body, .threads = 128});
  // The ISA leaves the order and rounding of the accumulation open.
  const Tolerance tolerance = form.sum == "f16x2" ? Tolerance{2, 0x1p-4} : Tolerance{2, 0x1p-14};
  group.add(opcode, signature("mild"),
            {.body = body, .note = "inexact", .threads = 32, .tolerance = tolerance});
}

struct Wmma {
  std::string_view shape;
  std::string_view factor;
  std::string_view sum;
  int a, b;  ///< Registers in each fragment.
};

constexpr Wmma wmma_forms[] = {
    {"m16n16k16", "f16", "f16", 8, 8},  {"m16n16k16", "f16", "f32", 8, 8},
    {"m32n8k16", "f16", "f16", 8, 8},   {"m32n8k16", "f16", "f32", 8, 8},
    {"m8n32k16", "f16", "f16", 8, 8},   {"m8n32k16", "f16", "f32", 8, 8},
    {"m16n16k16", "bf16", "f32", 4, 4}, {"m32n8k16", "bf16", "f32", 8, 2},
    {"m8n32k16", "bf16", "f32", 2, 8},  {"m16n16k8", "tf32", "f32", 4, 4},
};

/// Fragments are opaque, so one warp fills A, B and C in memory, 1 KiB each, and reads D back.
void add_wmma(Group& group, const Wmma& form, std::string_view a_layout,
              std::string_view b_layout) {
  const bool half_sum = form.sum == "f16";
  const auto a = register_list("%r", 0, form.a);
  const auto b = register_list("%r", 8, form.b);
  const auto c = register_list("%r", 16, half_sum ? 4 : 8);
  std::string body = "ld.param.u64 %x0, [scratch]; mad.wide.u32 %x1, %lane, 32, %x0; ";
  for (int i = 0; i < 6; ++i) {
    body += fmt::format("st.global.v4.b32 [%x1+{}], {}; ", i / 2 * 1024 + i % 2 * 16,
                        register_list("%a", 4 * i, 4));
  }
  body += fmt::format(
      "bar.sync 0; wmma.load.a.sync.aligned.{0}.{2}.global.{3} {5}, [%x0]; "
      "wmma.load.b.sync.aligned.{1}.{2}.global.{3} {6}, [%x0+1024]; "
      "wmma.load.c.sync.aligned.{0}.{2}.{4} {7}, [%x0+2048]; $op {7}, {5}, {6}, {7}; "
      "wmma.store.d.sync.aligned.{1}.{2}.global.{4} [%x0+3072], {7}; bar.sync 0; "
      "ld.global.v4.b32 {{%d0, %d1, %d2, %d3}}, [%x1+3072]; "
      "ld.global.v4.b32 {{%d4, %d5, %d6, %d7}}, [%x1+3088];",
      a_layout, b_layout, form.shape, form.factor, form.sum, a, b, c);
  const auto types = form.factor == "f16" ? fmt::format("{0}.{0}", form.sum)
                                          : fmt::format("f32.{0}.{0}.f32", form.factor);
  const auto factor = form.factor == "tf32" ? "f32" : fmt::format("{}x2", form.factor);
  group.add(fmt::format("wmma.mma.sync.aligned.{}.{}.{}.{}", a_layout, b_layout, form.shape, types),
            fmt::format("b32*8 = whole_{}*16 whole_{}*8", factor, half_sum ? "f16x2" : "f32"),
            {.body = body, .threads = 32});
}

}  // namespace

void add_warp_cases(Group& group) {
  for (const int width : {32, 8, 2}) {
    for (const std::string_view mode : {"up", "down", "bfly", "idx"}) {
      const int control = (32 - width) << 8 | (mode == "up" ? 0 : 31);
      group.add(fmt::format("shfl.sync.{}.b32", mode), "T pred = T count",
                {.body = fmt::format("$op %d0|%d1, %a0, %a1, {}, -1;", control),
                 .note = fmt::format("width-{}", width),
                 .threads = 1024});
    }
  }
  group.add("shfl.sync.{up,down,bfly,idx}.b32", "T pred = T count b32",
            {.body = "and.b32 %r0, %a2, 0x1f1f; $op %d0|%d1, %a0, %a1, %r0, -1;"});
  add_collective(group, "vote.sync.{all,any,uni}.pred", "pred pred = u32",
                 "setp.lt.u32 %d0, %a0, 0xfffffff0; $op %d1, !%d0, %r31; $op %d0, %d0, %r31;");
  add_collective(group, "vote.sync.ballot.b32", "T = pred", "$op %d0, %a0, %r31;");
  add_collective(group, "match.any.sync.b32", "b32 = few32", "$op %d0, %a0, %r31;");
  add_collective(group, "match.any.sync.b64", "b32 = few64", "$op %d0, %a0, %r31;");
  add_collective(group, "match.all.sync.b32", "b32 pred = b32",
                 "div.u32 %r0, %thread, 80; $op %d0|%d1, %r0, %r31;");
  add_collective(group, "match.all.sync.b64", "b32 pred = b32",
                 "div.u32 %r0, %thread, 80; mov.b64 %x0, {%r31, %r0}; $op %d0|%d1, %x0, %r31;");
  add_collective(group, "redux.sync.{add,min,max}.{u,s}32", "T = T", "$op %d0, %a0, %r31;");
  add_collective(group, "redux.sync.{and,or,xor}.b32", "T = T", "$op %d0, %a0, %r31;");
  add_collective(group, "elect.sync", "b32 pred = b32", "$op %d0|%d1, %r31;");
  group.add(
      "bar.arrive", "b32 = b32",
      {.body = "setp.lt.u32 %p, %thread, 64; mov.b32 %d0, 0; @%p st.shared.b32 [%shared], %a0; "
               "@%p $op 1, 128; @!%p bar.sync 1, 128; @!%p ld.shared.b32 %d0, [%shared+-8192];",
       .threads = 128});
  // Each thread has a barrier of its own, and asks whether its arrivals completed the phase.
  group.add("mbarrier.{arrive,arrive_drop}.shared.b64", "pred pred = pred",
            {.body = "selp.u32 %r0, 2, 3, %a0; mbarrier.init.shared.b64 [%shared], %r0; "
                     "$op %x0, [%shared]; $op %x0, [%shared]; "
                     "mbarrier.test_wait.shared.b64 %d0, [%shared], %x0; "
                     "mbarrier.test_wait.parity.shared.b64 %d1, [%shared], 1;",
             .threads = 32});
  group.add("bar.red.popc.u32", "T = pred", {.body = "$op %d0, 0, %a0;", .threads = 512});
  group.add("bar.red.{and,or}.pred", "T = u32",
            {.body = "setp.lt.u32 %p, %thread, 200; $op %d0, 1, !%p;", .threads = 512});
  for (const std::string& name : expand_braces("{laneid,lanemask_eq,lanemask_lt,lanemask_le,"
                                               "lanemask_gt,lanemask_ge,nctaid.x,ntid.y}")) {
    group.add("mov.u32", "T = T",
              {.body = "$op %d0, %" + name + ';', .note = name, .threads = 256});
  }
}

void add_matrix_cases(Group& group) {
  for (const int count : {1, 2, 4}) {
    const auto form = fmt::format("matrix.sync.aligned.m8n8.x{}{{,.trans}}.shared.b16", count);
    const std::string fill = "st.shared.v4.b32 [%shared], {%a0, %a1, %a2, %a3}; bar.sync 0; ";
    group.add("ld" + form, fmt::format("b32*{} = b32*4", count),
              {.body = fill + fmt::format("$op {}, [%shared];", register_list("%d", 0, count)),
               .threads = 128});
    group.add("st" + form, "b32*4 = b32*8",
              {.body = fill +
                       fmt::format("$op [%shared], {}; bar.sync 0; ld.shared.v4.b32 {}, [%shared];",
                                   register_list("%a", 4, count), register_list("%d", 0, 4)),
               .threads = 128});
  }
  group.add("movmatrix.sync.aligned.m8n8.trans.b16", "b32 = b32", {.threads = 128});
  for (const Mma& form : mma_forms) add_mma(group, form);
  group.add("mma.sync.aligned.m8n8k4.{row,col}.{row,col}.f32.f16.f16.f32",
            "f32*8 = whole_f16x2*4 whole_f32*8",
            {.body = fmt::format("$op {}, {{%a0, %a1}}, {{%a2, %a3}}, {};",
                                 register_list("%d", 0, 8), register_list("%a", 4, 8)),
             .threads = 32});
  group.add("mma.sync.aligned.m8n8k4.{row,col}.{row,col}.f16.f16.f16.f16",
            "f16x2*4 = whole_f16x2*8",
            {.body = "$op {%d0, %d1, %d2, %d3}, {%a0, %a1}, {%a2, %a3}, {%a4, %a5, %a6, %a7};",
             .threads = 32});
  for (const Wmma& form : wmma_forms) {
    for (const auto* a_layout : {"row", "col"}) {
      for (const auto* b_layout : {"row", "col"}) add_wmma(group, form, a_layout, b_layout);
    }
  }
}

}  // namespace cujit::differential
