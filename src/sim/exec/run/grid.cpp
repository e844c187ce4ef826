#include "sim/exec/run/grid.hpp"

#include <algorithm>
#include <chrono>

#include "sim/exec/run/block.hpp"

namespace cujit::sim {

Grid::Grid(const LoadedImage& image, const KernelInfo& kernel, const Launch& launch,
           DeviceServices& device)
    : program{image.image().program()},
      plan{program.plans[kernel.index]},
      device{device},
      parameters(kernel.parameter_bytes / sizeof(CacheLine) + 1),
      shared_end{plan.dynamic_shared_address + launch.dynamic_shared_bytes},
      symbol_tables_{image.borrow_symbols()},
      image_{image},
      kernel_{kernel},
      launch_{launch} {
  static std::atomic<std::uint64_t> launches = 0;
  id = ++launches;
  std::uint64_t* const symbols = symbol_tables_[0].get();
  for (const auto& [symbol, address] : plan.shared) symbols[symbol] = address;
  dynamic_shared_address_ = plan.dynamic_shared_address;
  if (launch.bounds != nullptr) spread_shared_variables();
  for (std::uint64_t rank = 1; rank < launch.cluster.volume(); ++rank) {
    const auto& table = symbol_tables_.at(rank) = image.borrow_symbols();
    for (const auto& [symbol, address] : plan.shared)
      table[symbol] = symbols[symbol] + (rank << shared_offset_bits);
  }
  std::copy_n(launch.parameters.begin(), std::min(launch.parameters.size(), kernel.parameter_bytes),
              reinterpret_cast<std::byte*>(parameters.data()));
}

/// Leaves room around each, so that an index that is off by a whole row still hits no other.
/// Each moves by whole slots, which keeps its banks and its swizzle.
void Grid::spread_shared_variables() {
  std::uint64_t* const symbols = symbol_tables_[0].get();
  shared_slots_ = {{0, reserved_shared_bytes}};
  shared_end = reserved_shared_bytes + slot_bytes;
  const auto place = [&](std::uint64_t usual, std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t begin =
        align_up(shared_end, std::max(alignment, slot_bytes)) + usual % slot_bytes;
    shared_end = align_up(begin + size + std::max(size, slot_bytes), slot_bytes);
    shared_slots_.resize(shared_end / slot_bytes, {static_cast<std::uint32_t>(begin),
                                                   static_cast<std::uint32_t>(begin + size)});
    return begin;
  };
  std::uint64_t dynamic_alignment = 1;
  for (const auto& [index, address] : plan.shared) {
    const ir::Symbol& symbol = program.symbols[index];
    if (symbol.is_dynamic) {
      dynamic_alignment = std::max(dynamic_alignment, symbol.alignment);
    } else {
      symbols[index] = place(address, symbol.size, symbol.alignment);
    }
  }
  dynamic_shared_address_ =
      place(plan.dynamic_shared_address, launch_.dynamic_shared_bytes, dynamic_alignment);
  for (const auto& [index, address] : plan.shared) {
    if (program.symbols[index].is_dynamic) symbols[index] = dynamic_shared_address_;
  }
}

std::vector<Extent> Grid::shared_variables() const {
  std::vector<Extent> extents{{"reserved shared memory", 0, reserved_shared_bytes}};
  for (const auto& [index, address] : plan.shared) {
    const ir::Symbol& symbol = program.symbols[index];
    if (!symbol.is_dynamic) extents.push_back({symbol.name, symbols(0)[index], symbol.size});
  }
  extents.push_back(
      {"dynamic shared memory", dynamic_shared_address_, launch_.dynamic_shared_bytes});
  return extents;
}

const std::byte* Grid::contents(Space space, std::uint64_t address) const {
  if (space == Space::shared) return observed->block.shared() + address;
  const auto holds = [&](const MemoryRange& range) {
    return address >= range.begin && address < range.end;
  };
  const auto* cached = std::ranges::find_if(observed->ranges, holds);
  const MemoryRange range = cached != observed->ranges.end() ? *cached : find_range(address);
  return holds(range) ? reinterpret_cast<const std::byte*>(address + range.shift) : nullptr;
}

std::vector<std::uint32_t> Grid::call_stack() const { return calls_leading_to(*observed->frame); }

MemoryRange Grid::workspace() const {
  if (!launch_.cooperative) return {};
  const auto begin = reinterpret_cast<std::uint64_t>(&workspace_);
  return {begin, begin + sizeof workspace_};
}

MemoryRange Grid::find_range(std::uint64_t address) const {
  const MemoryRange own = workspace();
  return address >= own.begin && address < own.end ? own : device.find_range(address);
}

std::uint64_t Grid::now() {
  if (launch_.observer != nullptr) return counted_time_ += 1000;
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch() /
                                    std::chrono::nanoseconds{1});
}

void Grid::fail(Fault fault, std::uint64_t block) {
  fault.kernel = kernel_.name;
  const std::lock_guard lock{fault_mutex_};
  if (block >= first_failed_block || (block == 0 && failed_ && fault.location.ptx_line == 0))
    return;
  fault_ = std::move(fault);
  first_failed_block = block;
  failed_ = true;
}

void Grid::abandon(Block& block) {
  const std::lock_guard lock{fault_mutex_};
  block.count_threads(census_);
}

}  // namespace cujit::sim
