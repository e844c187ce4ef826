#include "sim/exec/run/grid.hpp"

#include <algorithm>
#include <chrono>

#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

Grid::Grid(const LoadedImage& image, const KernelInfo& kernel, const Launch& launch,
           DeviceServices& device)
    : program{image.image().program()},
      plan{program.plans[kernel.index]},
      device{device},
      symbols(program.symbols.size()),
      parameters(kernel.parameter_bytes / sizeof(CacheLine) + 1),
      shared_end{plan.dynamic_shared_address + launch.dynamic_shared_bytes},
      image_{image},
      kernel_{kernel},
      launch_{launch} {
  static std::atomic<std::uint64_t> launches = 0;
  id = ++launches;
  for (std::size_t i = 1; i < symbols.size(); ++i) {
    const Symbol& symbol = program.symbols[i];
    if (symbol.space != Space::shared) symbols[i] = image.addresses()[symbol.variable];
  }
  for (const auto& [symbol, address] : plan.shared) symbols[symbol] = address;
  std::copy_n(launch.parameters.begin(), std::min(launch.parameters.size(), kernel.parameter_bytes),
              reinterpret_cast<std::byte*>(parameters.data()));
}

std::vector<Extent> Grid::shared_variables() const {
  std::vector<Extent> extents{{"reserved shared memory", 0, reserved_shared_bytes}};
  for (const auto& [index, address] : plan.shared) {
    const Symbol& symbol = program.symbols[index];
    if (!symbol.is_dynamic) extents.push_back({symbol.name, address, symbol.size});
  }
  extents.push_back(
      {"dynamic shared memory", plan.dynamic_shared_address, launch_.dynamic_shared_bytes});
  return extents;
}

std::vector<Extent> Grid::local_variables(unsigned lane) const {
  std::vector<Extent> extents;
  for (const Frame* frame = observed->frame; frame != nullptr; frame = frame->caller) {
    const Function& function = *frame->function;
    const std::uint64_t base = frame->base[lane];
    // A parameter whose address is taken is read as local memory.
    for (const FrameField& field : function.parameters) {
      extents.push_back({"a parameter", base + field.offset, field.size});
    }
    for (const FrameField& field : function.results) {
      extents.push_back({"a result", base + field.offset, field.size});
    }
    for (const Extent& local : function.locals) {
      extents.push_back({local.name, base + local.begin, local.size});
    }
    const std::uint64_t end = base + function.frame_bytes;
    if (frame->top[lane] > end) extents.push_back({"alloca", end, frame->top[lane] - end});
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  return extents;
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

void Grid::fail(Fault fault) {
  fault.kernel = kernel_.name;
  if (!failed_.exchange(true)) fault_ = std::move(fault);
}

}  // namespace cujit::sim
