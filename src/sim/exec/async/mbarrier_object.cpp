#include "sim/exec/async/mbarrier_object.hpp"

#include <fmt/format.h>

#include "sim/exec/run/cluster.hpp"

namespace cujit::sim {

MbarrierState& Mbarrier::state() const {
  return *reinterpret_cast<MbarrierState*>(block->shared() + address);
}

PhaseBarrier Mbarrier::name() const { return {block->index(), address}; }

void Mbarrier::advance(std::uint32_t arrivals, std::uint32_t bytes) const {
  MbarrierState now = state();
  now.pending = (now.pending - arrivals) & MbarrierState::count_mask;
  now.transfers = (now.transfers + bytes) & MbarrierState::bytes_mask;
  const bool completes = now.pending == 0 && now.transfers == 0;
  if (completes) {
    now.phase = now.phase == 0;
    now.pending = now.expected;
  }
  state() = now;
  block->cluster.note_event();
  Observer* const observer = block->cluster.observer;
  if (completes && observer != nullptr) observer->phase_complete(name());
}

std::string Mbarrier::describe_need() const {
  const MbarrierState now = state();
  const auto with_sign = [](std::uint64_t bits, std::uint32_t mask) {
    return static_cast<std::int64_t>(bits) - (bits > mask / 2 ? std::int64_t{mask} + 1 : 0);
  };
  const std::int64_t arrivals = with_sign(now.pending, MbarrierState::count_mask);
  const std::int64_t bytes = with_sign(now.transfers, MbarrierState::bytes_mask);
  std::string text =
      fmt::format("its phase of parity {} has had {} of {} arrivals", std::uint64_t{now.phase},
                  static_cast<std::int64_t>(now.expected) - arrivals, std::uint64_t{now.expected});
  if (bytes == 0) return text;
  return text + fmt::format(", and {} bytes {} than it expects", std::abs(bytes),
                            bytes > 0 ? "fewer" : "more");
}

}  // namespace cujit::sim
