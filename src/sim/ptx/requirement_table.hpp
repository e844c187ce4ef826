#pragma once

// When each part of PTX came, from PTX 3.0 and sm_30 on. It follows `ptxas` where that and the
// ISA's text differ.

#include <cstdint>
#include <string_view>

namespace cujit::sim::ptx {

struct Requirement {
  enum class Targets : std::uint8_t {
    all,       ///< From `target` on.
    specific,  ///< Of those, the ones with a suffix, such as sm_90a.
    family,    ///< Of those, the ones up to `last`.
  };

  /// Opcodes, special registers or directives, apart by `|`. A `*` is any opcode.
  std::string_view names;
  /// Terms that must all hold, apart by spaces. A term is modifiers apart by `|`, of which one must
  /// be there, or none after a `!`. `a.b` are two in a row, and `a::` stands for each `a::b`.
  /// `#4` asks for at least four operands, and `#p` for a destination written `d|p`.
  std::string_view terms;
  unsigned target = 0;
  unsigned version = 0;
  Targets targets = Targets::all;
  unsigned last = 0;
};

// clang-format off
inline constexpr auto specific = Requirement::Targets::specific;
inline constexpr auto family = Requirement::Targets::family;

inline constexpr Requirement requirements[] = {
    // Integers and bits.
    {"add|sub|addc|subc|mad|madc", "cc s64|u64", 0, 43},
    {"add|min|max", "s16x2|u16x2", 90, 80},
    {"min|max", "relu", 90, 80},
    {"dp2a|dp4a", "", 61, 50},
    {"bmsk|szext", "", 70, 76},
    {"fns", "", 30, 60},
    {"shf", "", 32, 31},
    {"lop3", "", 50, 43},
    {"lop3", "and|or", 70, 82},
    {"vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vset2", "", 30, 30},
    {"vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4|vset4", "", 30, 30},

    // Floats.
    {"add|sub|mul|fma|set|setp|tex", "f16|f16x2", 53, 42},
    {"neg", "f16|f16x2", 53, 60},
    {"abs", "f16|f16x2", 53, 65},
    {"set", "u16.f16|s16.f16|u32.f16|s32.f16|u32.f16x2|s32.f16x2", 53, 65},
    {"abs|neg|fma|min|max", "bf16|bf16x2", 80, 70},
    {"add|sub|mul|set|setp|ex2|tanh|atom|red", "bf16|bf16x2", 90, 78},
    {"add|sub|mul|fma", "f32x2", 100, 86},
    {"add|sub|fma", "f32 f16|bf16", 100, 86},
    {"fma", "relu", 80, 70},
    {"fma", "oob", 90, 81},
    {"min|max", "f16|f16x2|NaN", 80, 70},
    {"min|max", "xorsign", 86, 72},
    {"min|max", "#4", 100, 88},
    {"ex2", "f16|f16x2", 75, 70},
    {"tanh", "", 75, 70},
    {"rsqrt", "ftz f64", 0, 40},

    // Conversions.
    {"cvt", "pack", 72, 65},
    {"cvt", "s2|u2|s4|u4", 75, 65},
    {"cvt", "bf16|bf16x2|f16x2|tf32|relu", 80, 70},
    {"cvt", "f32.bf16", 80, 71},
    {"cvt", "f32.bf16 ftz", 90, 78},
    {"cvt", "bf16 !f32", 90, 78},
    {"cvt", "tf32 rn|rz", 90, 78},
    {"cvt", "satfinite f16|f16x2|bf16|bf16x2|tf32 !e4m3x2|e5m2x2", 70, 81},
    {"cvt", "satfinite tf32 rn|rz", 100, 86},
    {"cvt", "e4m3x2|e5m2x2", 89, 78},
    {"cvt", "e2m1x2|e2m3x2|e3m2x2|ue8m0x2", 100, 86, specific},
    {"cvt", "rs", 100, 87, family, 103},

    // Memory.
    {"*", "b128", 70, 83},
    {"*", "b128 sys", 70, 84},
    {"*", "shared::cta", 0, 78},
    {"*", "shared::cluster|cluster", 90, 78},
    {"*", "param::", 0, 83},
    {"*", "L1::", 70, 74},
    {"*", "L2::64B|L2::128B", 75, 74},
    {"*", "L2::256B|L2::cache_hint", 80, 74},
    {"ld", "nc", 32, 31},
    {"ld|st|atom|red", "relaxed|acquire|release|acq_rel", 70, 60},
    {"ld|st", "mmio", 70, 82},
    {"ld|st", "v8 b32|u32|s32|f32", 100, 88},
    {"ld|st", "v4 b64|u64|s64|f64", 100, 88},
    {"st|red", "async", 90, 81},
    {"st|red", "async global|release", 100, 87},
    {"st", "bulk", 100, 86},
    {"cvta|isspacep", "const", 0, 31},
    {"cvta|isspacep", "param|param::", 70, 77},
    {"prefetch", "L2::", 80, 74},
    {"prefetch", "tensormap", 90, 80},
    {"applypriority|discard|createpolicy", "", 80, 74},
    {"alloca|stacksave|stackrestore", "", 52, 73},
    {"multimem", "", 90, 81},

    // Atomics and fences.
    {"atom|red", "and|or|xor|min|max b64|u64|s64", 32, 31},
    {"atom|red", "cta|gpu|sys|f64", 60, 50},
    {"atom|red", "f16x2", 60, 62},
    {"atom|red", "f16|b16", 70, 63},
    {"atom|red", "v2|v4|v8", 90, 81},
    {"atom", "b128", 90, 83},
    {"membar", "proxy", 60, 75},
    {"fence", "", 70, 60},
    {"fence", "proxy", 70, 75},
    {"fence", "async|mbarrier_init", 90, 80},
    {"fence", "tensormap::", 90, 83},
    {"fence", "sync_restrict::", 90, 86},

    // Copies.
    {"cp", "", 80, 70},
    {"cp", "bulk", 90, 80},
    {"cp", "bulk shared::cta.global", 90, 86},
    {"cp", "cp_mask|tile::|im2col::", 100, 86},
    {"cp", "cta_group::|tile::scatter4", 100, 86, specific},
    {"tensormap", "", 90, 83},
    {"tensormap", "replace", 90, 83, specific},

    // Barriers, warps and clusters.
    {"bar|barrier", "cta", 0, 78},
    {"barrier", "", 30, 60},
    {"barrier", "relaxed|release|acquire", 90, 80},
    {"bar", "warp", 30, 60},
    {"mbarrier", "", 80, 70},
    {"mbarrier", "parity", 80, 71},
    {"mbarrier", "try_wait", 90, 78},
    {"mbarrier", "arrive|arrive_drop !noComplete #3", 90, 78},
    {"mbarrier", "release|acquire|cta|cluster|shared::cluster", 80, 80},
    {"mbarrier", "expect_tx|complete_tx", 90, 80},
    {"mbarrier", "relaxed arrive|arrive_drop|test_wait|try_wait", 90, 86},
    {"shfl", "", 30, 30},
    {"shfl|vote", "sync", 30, 60},
    {"activemask", "", 30, 62},
    {"match", "", 70, 60},
    {"redux", "", 80, 70},
    {"redux", "f32", 100, 86, family, 103},
    {"elect", "", 90, 80},
    {"mapa|getctarank|griddepcontrol", "", 90, 78},
    {"clusterlaunchcontrol", "", 100, 86},
    {"setmaxnreg", "", 90, 80, specific},
    {"brx", "", 30, 60},
    {"nanosleep", "", 70, 62},

    // Matrices.
    {"wmma", "", 70, 60},
    {"wmma", "m32n8k16|m8n32k16", 70, 61},
    {"wmma", "aligned", 70, 63},
    {"wmma", "s8|u8|s32", 72, 63},
    {"wmma", "s4|u4|b1", 75, 63},
    {"wmma", "bf16|tf32|f64|m16n16k8", 80, 70},
    {"mma", "", 70, 64},
    {"mma", "m16n8k8|s32", 75, 65},
    {"mma", "b1", 75, 70},
    {"mma", "bf16|tf32|f64|m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256", 80, 70},
    {"mma", "sp|and", 80, 71},
    {"mma", "sp::", 80, 85},
    {"mma", "e4m3|e5m2", 89, 84},
    {"mma", "e4m3|e5m2 f16|m16n8k16", 89, 87},
    {"mma", "f64 !m8n8k4", 90, 78},
    {"mma", "kind::", 100, 86, specific},
    {"ldmatrix", "", 75, 65},
    {"movmatrix", "", 75, 78},
    {"stmatrix", "", 90, 78},
    {"ldmatrix|stmatrix", "!m8n8", 100, 86, specific},
    {"wgmma", "", 90, 80, family, 90},
    {"wgmma", "sp", 90, 82},
    {"wgmma", "s8 u8", 90, 84},
    {"tcgen05", "", 100, 86, family, 110},

    // Textures and surfaces.
    {"tex", "2dms|a2dms", 30, 32},
    {"tex", "grad cube|acube", 0, 43},
    {"tex|tld4", "#p", 60, 71},
    {"tld4", "a2d|cube|acube", 30, 43},
    {"txq|suq", "array_size", 0, 41},
    {"txq", "level", 30, 43},
    {"istypep", "", 30, 40},
    {"sured", "min|max u64|s64", 50, 81},

    // Special registers and directives.
    {"%globaltimer|%globaltimer_lo|%globaltimer_hi", "", 30, 31},
    {"%dynamic_smem_size|%total_smem_size", "", 0, 41},
    {"%clock_hi", "", 0, 50},
    {"%pm0_64|%pm1_64|%pm2_64|%pm3_64|%pm4_64|%pm5_64|%pm6_64|%pm7_64", "", 50, 40},
    {"%current_graph_exec", "", 50, 80},
    {"%reserved_smem_offset_begin|%reserved_smem_offset_end|%reserved_smem_offset_cap", "", 80, 76},
    {"%reserved_smem_offset_0|%reserved_smem_offset_1", "", 80, 76},
    {"%clusterid|%nclusterid|%cluster_ctaid|%cluster_nctaid", "", 90, 78},
    {"%cluster_ctarank|%cluster_nctarank|%is_explicit_cluster", "", 90, 78},
    {"%aggr_smem_size", "", 90, 81},
    {".reqnctapercluster|.explicitcluster|.maxclusterrank", "", 90, 78},
    {".blocksareclusters", "", 90, 90},
};

struct FirstVersion {
  unsigned target;
  unsigned version;
};

inline constexpr FirstVersion first_versions[] = {
    {30, 30}, {32, 40}, {35, 31}, {37, 41}, {50, 40}, {52, 41}, {53, 42}, {60, 50}, {61, 50},
    {62, 50}, {70, 51}, {72, 61}, {75, 63}, {80, 70}, {86, 71}, {87, 74}, {88, 73}, {89, 78},
    {90, 78}, {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88},
};
// clang-format on

}  // namespace cujit::sim::ptx
