#include "sim/exec/lanewise.hpp"

#include <cstdlib>
#include <string_view>

namespace cujit::sim {
namespace {

template <class C>
[[gnu::always_inline]] inline void blend(C* __restrict to, const C* __restrict from,
                                         LaneMask mask) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const C chosen = C{0} - static_cast<C>((mask & lane_bit[lane]) != 0);
    to[lane] = (to[lane] & ~chosen) | (from[lane] & chosen);
  }
}

#ifdef __x86_64__
template <class C>
[[gnu::target("avx2")]] void blend_wide(C* to, const C* from, LaneMask mask) {
  blend(to, from, mask);
}
#endif

const bool wide_vectors = has_wide_vectors();

template <class C>
void blend_best(C* to, const C* from, LaneMask mask) {
  if (to == from) return;
  if (std::has_single_bit(mask)) {
    to[first_lane(mask)] = from[first_lane(mask)];
    return;
  }
#ifdef __x86_64__
  if (wide_vectors) return blend_wide(to, from, mask);
#endif
  blend(to, from, mask);
}

}  // namespace

void blend_row(std::uint32_t* to, const std::uint32_t* from, LaneMask mask) {
  blend_best(to, from, mask);
}

void blend_row(std::uint64_t* to, const std::uint64_t* from, LaneMask mask) {
  blend_best(to, from, mask);
}

bool has_wide_vectors() {
#ifdef __x86_64__
  static const bool available = [] {
    const char* const baseline = std::getenv("CUJIT_SIM_BASELINE");
    if (baseline != nullptr && std::string_view{baseline} == "1") return false;
    __builtin_cpu_init();
    // Every CPU with these three has F16C, LZCNT and POPCNT too.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
  }();
  return available;
#else
  return false;
#endif
}

}  // namespace cujit::sim
