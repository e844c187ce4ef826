#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sim/exec/launch.hpp"
#include "sim/exec/observer.hpp"
#include "sim/exec/program.hpp"

namespace cujit::sim {

class Block;
class Warp;

/// The `index`-th position in a box of `sizes`, counting x fastest.
inline Dim3 position_in(const Dim3& sizes, std::uint64_t index) {
  if (index < sizes.x) return {static_cast<std::uint32_t>(index), 0, 0};
  // A division of 32 bits is several times faster, and a grid seldom needs more.
  const std::uint64_t rows =
      index >> 32U == 0 ? static_cast<std::uint32_t>(index) / sizes.x : index / sizes.x;
  const auto x = static_cast<std::uint32_t>(index - rows * sizes.x);
  if (rows < sizes.y) return {x, static_cast<std::uint32_t>(rows), 0};
  return {x, static_cast<std::uint32_t>(rows % sizes.y),
          static_cast<std::uint32_t>(rows / sizes.y)};
}

/// The shared addresses [begin, end).
struct SharedSlot {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// What all the workers of one launch share.
class Grid final : public LaunchView {
 public:
  Grid(const LoadedImage& image, const KernelInfo& kernel, const Launch& launch,
       DeviceServices& device);

  [[nodiscard]] const LoadedImage& image() const override { return image_; }
  [[nodiscard]] const KernelInfo& kernel() const override { return kernel_; }
  [[nodiscard]] const Launch& launch() const override { return launch_; }
  [[nodiscard]] CodeLocation locate(std::uint32_t location) const override {
    return program.locate(location);
  }
  [[nodiscard]] std::vector<Extent> shared_variables() const override;
  [[nodiscard]] const std::byte* contents(Space space, std::uint64_t address) const override;
  [[nodiscard]] std::vector<std::uint32_t> call_stack() const override;
  [[nodiscard]] Warp& running() const override { return *observed; }
  [[nodiscard]] MemoryRange workspace() const override;

  /// The address of each symbol in its own space, for the blocks of one rank.
  [[nodiscard]] const std::uint64_t* symbols(unsigned rank) const {
    return symbol_tables_[rank].get();
  }
  /// The shared memory that a block would take on hardware.
  [[nodiscard]] std::uint64_t shared_bytes() const {
    return plan.dynamic_shared_address + launch_.dynamic_shared_bytes;
  }
  /// With a BoundsObserver: the one shared variable that may hold `address`.
  [[nodiscard]] SharedSlot shared_slot(std::uint64_t address) const {
    return shared_slots_[std::min(address / slot_bytes, shared_slots_.size() - 1)];
  }

  [[nodiscard]] MemoryRange find_range(std::uint64_t address) const;
  /// Nanoseconds. Under an observer they are counted rather than measured, so that runs repeat.
  std::uint64_t now();
  void restart_count_of_time() { counted_time_ = 0; }

  /// Ends the launch. Of several faults, that of the first block is the one reported.
  void fail(Fault fault, std::uint64_t block = 0);
  [[nodiscard]] bool has_failed() const { return failed_.load(std::memory_order_relaxed); }
  /// Counts the threads of a block that was cancelled.
  void abandon(Block& block);
  Census take_census() { return std::move(census_); }
  std::optional<Fault> take_fault() { return std::move(fault_); }

  const Program& program;
  const ir::KernelPlan& plan;
  DeviceServices& device;
  std::vector<CacheLine> parameters;
  std::uint64_t shared_end = 0;
  std::uint64_t id = 0;
  Warp* observed = nullptr;  ///< The warp that is running, if there is an observer.

  // These change while workers run, so they keep apart from what workers only read.
  alignas(64) std::atomic<std::uint64_t> next_block = 0;
  std::atomic<std::uint64_t> resident_blocks = 0;
  std::atomic<std::uint64_t> thread_instructions = 0;
  std::atomic<std::uint64_t> first_failed_block = UINT64_MAX;

 private:
  static constexpr std::uint64_t slot_bytes = 1024;
  static constexpr unsigned largest_cluster = 16;

  void spread_shared_variables();

  alignas(64) CacheLine workspace_{};
  std::uint64_t dynamic_shared_address_ = 0;
  std::vector<SharedSlot> shared_slots_;
  std::mutex fault_mutex_;
  std::array<std::shared_ptr<std::uint64_t[]>, largest_cluster> symbol_tables_;
  const LoadedImage& image_;
  const KernelInfo& kernel_;
  const Launch& launch_;
  std::uint64_t counted_time_ = 0;
  std::atomic<bool> failed_ = false;
  std::optional<Fault> fault_;
  Census census_;
};

}  // namespace cujit::sim
