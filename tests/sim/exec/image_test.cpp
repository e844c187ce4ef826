#include <fmt/ranges.h>

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

std::string load_error(const std::vector<std::string>& texts,
                       PtxError::Kind kind = PtxError::Kind::invalid) {
  std::vector<PtxSource> sources;
  sources.reserve(texts.size());
  for (const std::string& text : texts) sources.push_back({text});
  try {
    const Image image{sources};
  } catch (const PtxError& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  return "it loaded";
}

std::string module(std::string_view text) { return std::string{ptx_header} + std::string{text}; }

TEST(Image, GivesADoubleTheBareBitsOfASinglePrecisionLiteral) {
  EXPECT_THAT(results_of("mov.f64 %x0, 0f3fc00000; st.u32 [%own], %x0;", 1), Each(0x3fc00000));
  EXPECT_THAT(
      results_of("ld.global.u32 %r0, [v]; st.u32 [%own], %r0;", 1, ".global .f64 v = 0f3fc00000;"),
      Each(0x3fc00000));
}

TEST(Image, DescribesAKernel) {
  const std::string text = module(R"(
    .const .b32 table[5];
    .shared .b8 unused[999];
    .shared .align 8 .b8 inner[24];
    .func helper() { .reg .b32 r; ld.shared.b32 r, [inner]; }
    .entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u64 c) .maxntid 64, 2 {
      .shared .b32 own[10]; .local .b64 stack[3]; st.shared.b32 [own], 1; call helper; })");
  const Image image{PtxSource{text}};
  const KernelInfo& kernel = *image.find_kernel("k");
  EXPECT_EQ(kernel.parameters[1].offset, 16);
  EXPECT_EQ(kernel.parameters[2].offset, 40);
  EXPECT_EQ(kernel.parameter_bytes, 48);
  EXPECT_EQ(kernel.shared_bytes, 64);
  EXPECT_EQ(kernel.local_bytes, 24);
  EXPECT_EQ(kernel.const_bytes, 20);
  EXPECT_EQ(kernel.max_threads, (Dim3{64, 2, 1}));
  EXPECT_EQ(kernel.target, 90);
  EXPECT_EQ(kernel.ptx_version, 87);
  EXPECT_EQ(image.find_kernel("helper"), nullptr);
}

TEST(Image, RefusesMalformedInstructionsWithTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"frobnicate.b32 %r0;", "no such instruction"},
      {"add.s32 %r0, %r1, %r9;", "'%r9' is not a declared"},
      {"add.s32 %r0, %r1;", "too few operands"},
      {"mov.b32 %r0, %r1, %r2;", "too many operands"},
      {"add.s33 %r0, %r1, %r2;", "no such modifier: .s33"},
      {"add.s64 %x0, %r1, 1;", "'%r1' is .b32"},
      {"mov.b32 5, %r1;", "must be a register"},
      {"@%r0 ret;", "where .pred is needed"},
      {"bra nowhere;", "no label 'nowhere'"},
      {"a: a: ret;", "declared twice"},
      {"{ inside: ret; } bra inside;", "no label 'inside'"},
      {".param .b64 a; ld.param.b64 %x0, [a+4];", "outside the 8 bytes"},
      {"ld.global.v4.b32 {%r0, %r1}, [%out];", "must have 4 elements"},
      {"mov.u32 %r0+4, %r1;", "must be a register"},
      {"mov.u32 %r0, %tid;", "it needs .v4"},
      {"mov.u64 %x0, %x1[0];", "'%x1' is not a declared array"},
      {"ld.u32 %r0, nothing[%r1];", "'nothing' is not a declared array"},
      {"st.v2.b32 [%out], {%r0, _};", "only a store of 256 bits"},
      {"shfl.up.b32 %r0, %r1, 1, 0;", ".sync is missing"},
      {"mad.f32 %r0, %r0, %r0, %r0;", "a rounding modifier is required"},
      {"call nobody;", "not a declared function"},
      {".local .b8 huge[600000];", "past the limit"},
  };
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(load_error({kernel_ptx(body)}), AllOf(HasSubstr("line 6;"), HasSubstr(message)));
  }
}

std::string repeated(std::string_view piece, std::size_t count) {
  return fmt::to_string(fmt::join(std::vector(count, piece), ""));
}

TEST(Image, ManyJumpsThroughOneLongTableTakeCodeInProportionToTheText) {
  const std::string text = kernel_ptx("a: t: .branchtargets a" + repeated(", a", 1000) + ";" +
                                      repeated("@%p0 brx.idx %t, t;", 1000));
  EXPECT_LT(Image{PtxSource{text}}.program().routines[0].code.size(), 10'000U);
}

TEST(Image, RefusesASmallTextThatWouldDecodeToMuch) {
  const std::pair<std::string, const char*> cases[] = {
      {kernel_ptx("ld" + repeated(".ca", 1025) + ";"), "too many modifiers"},
      {kernel_ptx(".shared .b8 s[0x100001]; st.shared.b8 [s], 1;"), "bytes of shared memory"},
      {module(".entry k(.param .b8 p[32765]) {}"), "bytes of parameters"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(load_error({text}), HasSubstr(message));
}

TEST(Image, ADeviceFunctionReadsTheKernelsParametersOnlyIfItSaysSo) {
  const auto run = [](std::string_view space) {
    return run_ptx(
        "mov.u64 %x0, out; call f, (%x0);", {},
        fmt::format(".func f(.reg .b64 p) {{ ld.{}.b64 p, [p]; st.b32 [p], 7; }}", space));
  };
  EXPECT_THAT(run("param::entry").out, Each(7));
  EXPECT_THAT(fault_of(run("param").result), HasSubstr("does not support 'ld.param.b64'"));
}

TEST(Image, UnsupportedInstructionStopsOnlyThreadsThatReachIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"txq.num_samples.b32 %r0, [%x0];", "'txq.num_samples.b32'"},
      {"vmad.s32.s32.u32 %r0, -%r1.h0, %r2, %r3;", "the video multiply-add"},
      {"add.f32 %r0, %r1+4, %r2;", "an offset to what is no integer"},
      {"mov.v2.b32 {%r0, %r1}, 1;", "a scalar as a vector"},
      {"call cudaLaunchDevice;", "device-side launch"},
      {"mma.sync.aligned.m16n8k32.row.col.s32.s4.s4.s32 {%r0, %r1, %r2, %r3}, {%r4, %r5}, {%r6}, "
       "{%r0, %r1, %r2, %r3};",
       "s32.s4.s4.s32'"},
  };
  for (const auto& [instruction, name] : cases) {
    const std::string body = fmt::format("setp.gt.u32 %p0, %t, 2; @%p0 {}", instruction);
    const std::string_view globals = ".extern .func cudaLaunchDevice();";
    EXPECT_EQ(fault_of(run_ptx(body, {.block = {3}}, globals).result), "");
    const LaunchResult result = run_ptx(body, {.block = {4}}, globals).result;
    EXPECT_THAT(fault_of(result), AllOf(HasSubstr(name), HasSubstr("line 6")));
    EXPECT_EQ(result.fault.value().kind, FaultKind::unsupported);
    const Image image{PtxSource{kernel_ptx(body, globals)}};
    EXPECT_THAT(image.kernels()[0].unsupported, ElementsAre(HasSubstr(name)));
  }
}

TEST(Image, LinksStrongDefinitionsOverWeakOnesAndKeepsInternalOnesApart) {
  const std::string user = kernel_ptx(
      "call (%r0), f; ld.global.b32 %r1, [g]; ld.global.b32 %r2, [own];"
      "add.s32 %r0, %r0, %r1; add.s32 %r0, %r0, %r2; st.b32 [%own], %r0;",
      ".weak .func (.reg .b32 r) f() { mov.b32 r, 1; } .extern .global .b32 g; "
      ".global .b32 own = 5;");
  const std::string library = module(
      ".global .b32 own = 200; .visible .global .b32 g = 30;"
      ".visible .func (.reg .b32 r) f() { ld.global.b32 r, [own]; }");
  Simulation simulation{Image{std::array{PtxSource{user}, PtxSource{library}}}};
  const auto out = simulation.device.allocate<unsigned>(1);
  EXPECT_EQ(fault_of(simulation.run("k", {}, out.data())), "");
  EXPECT_EQ(out[0], 235);

  EXPECT_THAT(load_error({user}, PtxError::Kind::link), HasSubstr("'g' is not defined"));
  EXPECT_THAT(load_error({library, library}, PtxError::Kind::link), HasSubstr("defined twice"));
}

TEST(Image, InitialisesVariablesWithAddresses) {
  const std::string text = module(R"(
    .global .u32 a[4] = {1, 2};
    .global .u64 p = generic(a)+4;
    .global .u8 bytes[3] = {7, 0xff00(generic(a)), 0xff(a+1)};)");
  const Simulation simulation{text};
  const auto address = [&](const char* name) {
    return simulation.loaded.address_of(*simulation.loaded.image().find_variable(name));
  };
  const std::uint64_t a = address("a");
  EXPECT_THAT(std::span(reinterpret_cast<unsigned*>(a), 4), ElementsAre(1, 2, 0, 0));
  EXPECT_EQ(*reinterpret_cast<std::uint64_t*>(address("p")), a + 4);
  EXPECT_THAT(std::span(reinterpret_cast<std::uint8_t*>(address("bytes")), 3),
              ElementsAre(7, a >> 8U & 0xffU, 1));
}

}  // namespace
}  // namespace cujit::sim::testing
