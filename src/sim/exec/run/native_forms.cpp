#include "sim/exec/run/native_forms.hpp"

#include <cmath>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim {
namespace {

template <class C>
C lane_value(const NativeForm& form, NativeWarp& state, unsigned lane) {
  const C base = *slot_of<C>(state, form.slot);
  if (form.kind == NativeForm::linear) {
    return base + static_cast<C>(form.offsets[lane]) +
           *slot_of<C>(state, form.slot + 8) * static_cast<C>(form.steps[lane]);
  }
  const std::uint32_t index = slot_of<std::uint32_t>(state, form.indices)[lane];
  return base + static_cast<C>(form.scale) *
                    (form.is_signed ? static_cast<C>(static_cast<std::int32_t>(index)) : index);
}

/// Finds the parts from a lane or two, and then tries them on all.
template <class C>
bool compress_cells(const NativeForm& form, NativeWarp& state, LaneMask lanes) {
  using Signed = std::make_signed_t<C>;
  const auto* const row = reinterpret_cast<const C*>(state.rows + form.row);
  const unsigned first = first_lane(lanes);
  const auto start = [&](unsigned lane) { return row[lane] - static_cast<C>(form.offsets[lane]); };
  C& base = *slot_of<C>(state, form.slot) = start(first);
  if (form.kind == NativeForm::indexed) {
    for_each_lane(lanes, [&](unsigned lane) { base = std::min(base, row[lane]); });
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      slot_of<std::uint32_t>(state, form.indices)[lane] =
          static_cast<std::uint32_t>((row[lane] - base) / static_cast<C>(form.scale));
    }
  } else if (form.steps != LanePattern{}) {
    const LaneMask others =
        lanes & lanes_where([&](unsigned lane) { return form.steps[lane] != form.steps[first]; });
    if (others == 0) return false;
    const unsigned other = first_lane(others);
    const auto stride = static_cast<C>(__int128_t{static_cast<Signed>(start(other) - base)} /
                                       (__int128_t{form.steps[other]} - form.steps[first]));
    *slot_of<C>(state, form.slot + 8) = stride;
    base -= stride * static_cast<C>(form.steps[first]);
  }
  return (lanes & lanes_where([&](unsigned lane) {
            return lane_value<C>(form, state, lane) != row[lane];
          })) == 0;
}

}  // namespace

void expand(const NativeForm& form, NativeWarp& state) {
  auto* const narrow = reinterpret_cast<std::uint32_t*>(state.rows + form.row);
  if (form.kind == NativeForm::flag) {
    *narrow = *slot_of<LaneMask>(state, form.slot);
    return;
  }
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (form.kind == NativeForm::any_nan) {
      if (std::isnan(from_cell<float>(narrow[lane]))) narrow[lane] = 0x7fff'ffff;
    } else if (form.is_wide) {
      reinterpret_cast<std::uint64_t*>(narrow)[lane] = lane_value<std::uint64_t>(form, state, lane);
    } else {
      narrow[lane] = lane_value<std::uint32_t>(form, state, lane);
    }
  }
}

bool compress(const NativeForm& form, NativeWarp& state, LaneMask lanes) {
  if (form.kind == NativeForm::any_nan) return true;
  if (form.kind != NativeForm::flag) {
    return form.is_wide ? compress_cells<std::uint64_t>(form, state, lanes)
                        : compress_cells<std::uint32_t>(form, state, lanes);
  }
  const LaneMask set = *reinterpret_cast<const LaneMask*>(state.rows + form.row) & lanes;
  *slot_of<LaneMask>(state, form.slot) = set != 0 ? all_lanes : 0;
  return set == 0 || set == lanes;
}

}  // namespace cujit::sim
