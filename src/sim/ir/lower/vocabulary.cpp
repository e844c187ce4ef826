#include "sim/ir/lower/vocabulary.hpp"

#include <string>

#include "sim/ptx/type.hpp"

namespace cujit::sim::ir {
namespace {

/// `list` has a space before and after each word.
bool contains(std::string_view list, std::string_view word) {
  return list.find(' ' + std::string{word} + ' ') != std::string_view::npos;
}

struct Feature {
  std::string_view name;
  std::string_view opcodes;
};

constexpr Feature features[] = {
    {"texture, sampler and surface references", " istypep "},
    {"cancelling clusters", " clusterlaunchcontrol "},
    {"tensor memory", " tcgen05 "},
    {"multicast memory", " multimem "},
    {"the video multiply-add", " vmad "},
};

constexpr std::string_view modifiers =
    // Arithmetic.
    " rn rz rm rp rna rs rni rzi rmi rpi ftz noftz sat satfinite relu approx full hi lo wide cc abs"
    " NaN xorsign oob shiftamt clamp wrap l r pack finite infinite number notanumber normal"
    " subnormal eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan and or xor popc po shr7"
    " shr15 f4e b4e rc8 ecl ecr rc16 scaled"
    // Types that no instruction here takes.
    " b1 s2 u2 s4 u4 e2m1 e2m3 e3m2 ue8m0 ue4m3 e2m1x4 e2m3x4 e3m2x4"
    " e4m3x4 e5m2x4 s2f6x2 b8x16 b6x16_p32 b4x16_p64"
    // Memory.
    " global shared local const param to v2 v4 v8 weak volatile relaxed acquire release acq_rel sc"
    " mmio cta cluster gpu gl sys ca cg cs lu cv wb wt nc unified L1 L2"
    " add inc dec min max exch cas"
    " proxy alias async tensormap generic mbarrier_init sync_restrict bulk tensor reduce prefetch"
    " tile im2col im2col_no_offs 1d 2d 3d 4d 5d multicast bulk_group cp_mask read mbarrier"
    " commit_group wait_group wait_all noinc init inval arrive arrive_drop noComplete expect_tx"
    " complete_tx test_wait try_wait parity pending_count cta_group"
    " replace cp_fenceproxy b1024 global_address rank box_dim global_dim global_stride elemtype"
    " element_stride interleave_layout swizzle_mode swizzle_atomicity fill_mode"
    // Textures and surfaces.
    " a1d a2d cube acube 2dms a2dms base level grad g p trap zero width height depth array_size"
    " channel_data_type channel_order normalized_coords num_mipmap_levels num_samples memory_layout"
    " force_unnormalized_coords filter_mode addr_mode_0 addr_mode_1 addr_mode_2"
    // Control, warps and matrices.
    " uni idx sync aligned red warp wait up down bfly all any ballot load store mma a b c d row col"
    " trans x1 x2 x4 sp kind block_scale scale_vec ";

}  // namespace

std::optional<std::string_view> missing_feature(std::string_view opcode) {
  for (const Feature& feature : features) {
    if (contains(feature.opcodes, opcode)) return feature.name;
  }
  return std::nullopt;
}

std::optional<unsigned> element_named(std::string_view suffix) {
  const std::size_t index = std::string_view{"xyzwrgba"}.find(suffix);
  if (suffix.size() != 1 || index == std::string_view::npos) return std::nullopt;
  return static_cast<unsigned>(index % 4);
}

bool is_known_modifier(std::string_view modifier) {
  const bool is_shape = modifier.starts_with('m') &&
                        modifier.find_first_not_of("mnk0123456789") == std::string_view::npos;
  return is_shape || parse_type(modifier) ||
         contains(modifiers, modifier.substr(0, modifier.find("::")));
}

}  // namespace cujit::sim::ir
