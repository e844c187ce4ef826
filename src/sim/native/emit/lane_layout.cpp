#include "sim/native/emit/lane_layout.hpp"

#include <algorithm>
#include <numeric>

namespace cujit::sim::native {
namespace {

constexpr std::size_t most_groups = 8;
constexpr std::size_t most_runs = 16;
constexpr unsigned fewest_lanes = 8;
/// In elements. Reading through more than that costs more than starting afresh.
constexpr std::int64_t widest_gap = 3;

}  // namespace

std::optional<LaneLayout> LaneLayout::of(const Shape& address, unsigned bits, unsigned count,
                                         bool stores) {
  if (address.kind != Shape::linear) return std::nullopt;
  LaneLayout layout;
  layout.address_ = address;
  layout.element_bytes_ = bits / 8;
  layout.lane_bytes_ = layout.element_bytes_ * count;
  layout.stores_ = stores;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::int64_t offset = address.offsets[lane];
    if (offset % layout.lane_bytes_ != 0 || offset < -(1 << 28) || offset > 1 << 28)
      return std::nullopt;
    auto group = std::ranges::find(layout.groups, address.steps[lane], &Group::step);
    if (group == layout.groups.end())
      group = layout.groups.insert(group, {address.steps[lane], offset, offset});
    group->low = std::min(group->low, offset);
    group->high = std::max(group->high, offset + layout.lane_bytes_);
  }
  std::vector<Run> runs;
  layout.divide(0, warp_size, runs);
  const bool are_dense =
      std::ranges::all_of(runs, [&](const Run& run) { return layout.is_whole({run}); });
  // Runs that interleave would not be stored in the order of their lanes.
  if (layout.groups.size() > most_groups ||
      runs.size() > (stores ? warp_size / fewest_lanes : most_runs) || !are_dense)
    return std::nullopt;
  return layout;
}

std::vector<LaneLayout::Run> LaneLayout::runs_among(unsigned first, unsigned count) const {
  std::vector<unsigned> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  std::ranges::sort(lanes, {}, [&](unsigned lane) {
    return std::pair{address_.steps[lane], address_.offsets[lane]};
  });
  std::vector<Run> runs;
  for (const unsigned lane : lanes) {
    const auto group = static_cast<std::size_t>(
        std::ranges::find(groups, address_.steps[lane], &Group::step) - groups.begin());
    const std::int64_t offset = address_.offsets[lane];
    if (runs.empty() || runs.back().group != group ||
        offset - runs.back().high > (stores_ ? 0 : widest_gap * element_bytes_)) {
      runs.push_back({group, offset});
    }
    runs.back().high = offset + lane_bytes_;
    runs.back().lanes.push_back(lane);
  }
  return runs;
}

/// Whether one access does for them. A store may have neither gaps nor lanes that share a place.
bool LaneLayout::is_whole(const std::vector<Run>& runs) const {
  return runs.size() == 1 &&
         (!stores_ || runs[0].high - runs[0].low == lane_bytes_ * std::ssize(runs[0].lanes));
}

void LaneLayout::divide(unsigned first, unsigned count, std::vector<Run>& runs) const {
  const std::vector<Run> found = runs_among(first, count);
  if (is_whole(found) || count == fewest_lanes)
    return void(runs.insert(runs.end(), found.begin(), found.end()));
  divide(first, count / 2, runs);
  divide(first + count / 2, count / 2, runs);
}

Expr LaneLayout::start_of(const Run& run) const {
  return advanced(groups[run.group].start,
                  static_cast<std::uint64_t>(run.low - groups[run.group].low));
}

Expr LaneLayout::load_lanes(unsigned first, unsigned count, unsigned element) const {
  const std::vector<Run> runs = runs_among(first, count);
  const auto is_row = [&](const Run& run) {
    return run.high - run.low == lane_bytes_ * count && std::ranges::is_sorted(run.lanes);
  };
  // Halves of 16 lanes take fewer shuffles, unless there are none to save.
  if (count > (runs.size() > 1 ? fewest_lanes : is_row(runs[0]) ? warp_size : 16)) {
    const Expr low = load_lanes(first, count / 2, element);
    return joined({low, load_lanes(first + count / 2, count / 2, element)});
  }
  LLVMTypeRef type = integer_type(static_cast<unsigned>(8 * element_bytes_));
  Expr result;
  for (const Run& run : runs) {
    // Lanes that all read one place need only this element of it.
    const bool is_single = run.high - run.low == lane_bytes_;
    const auto length =
        static_cast<unsigned>(is_single ? 1 : (run.high - run.low) / element_bytes_);
    const Expr start = advanced(
        start_of(run), is_single ? element * static_cast<std::uint64_t>(element_bytes_) : 0);
    const Expr loaded = is_single ? load(type, start, Memory::device).spread()
                                  : load(lanes_of(type, length), start, Memory::device);
    std::vector<std::int64_t> picks(count);
    std::vector<std::int64_t> merged(count);
    std::iota(merged.begin(), merged.end(), 0);
    for (const unsigned lane : run.lanes) {
      picks[lane - first] =
          is_single ? 0 : (address_.offsets[lane] - run.low) / element_bytes_ + element;
      merged[lane - first] += count;
    }
    const Expr placed = picked(loaded, loaded, picks);
    result = result ? picked(result, placed, merged) : placed;
  }
  return result;
}

void LaneLayout::store_elements(const std::vector<Expr>& elements, Expr lanes) const {
  std::vector<Expr> parts(elements.size());
  std::ranges::transform(elements, parts.begin(), &Expr::spread);
  const Expr all = joined(parts);
  std::vector<Run> runs;
  divide(0, warp_size, runs);
  for (const Run& run : runs) {
    std::vector<std::int64_t> picks;
    std::vector<std::int64_t> owners;
    for (const unsigned lane : run.lanes) {
      for (std::int64_t element = 0; element < std::ssize(elements); ++element) {
        picks.push_back(element * warp_size + lane);
        owners.push_back(lane);
      }
    }
    const Expr value = picked(all, all, picks);
    if (lanes) {
      accessing(intrinsic("llvm.masked.store", {value.type(), pointer_type()},
                          {value, start_of(run), word(1), picked(lanes, lanes, owners)}),
                Memory::device);
    } else {
      store(value, start_of(run), Memory::device);
    }
  }
}

}  // namespace cujit::sim::native
