#pragma once

// One warp's 16 rows of a wgmma: what it takes when it is issued, and how it is worked out later.

#include <memory>
#include <vector>

#include "sim/exec/matrix/descriptor.hpp"
#include "sim/exec/matrix/tensor_core.hpp"
#include "sim/exec/run/warp.hpp"
#include "sim/exec/run/warpgroup.hpp"
#include "sim/ir/fragment.hpp"

namespace cujit::sim {

/// B, which the four warps nearly always have in common.
struct SharedColumns {
  OperandLines lines;
  std::vector<std::uint32_t> chunks;
  std::vector<AsyncAccess::Range> ranges;  ///< The same, for an observer.
  std::unique_ptr<float[]> values;         ///< Once they are read.
  std::unique_ptr<std::uint32_t[]> exponents;
};

struct Flight : std::enable_shared_from_this<Flight> {
  /// A result of an earlier flight, which this one adds to.
  struct Addend {
    std::shared_ptr<const Flight> flight;
    std::uint32_t result = 0;
    std::uint32_t to = 0;
  };

  /// Takes the operands of `instruction`, apart from D. `peer` is another warp's part of the same
  /// operation, or null. Throws Trap if a descriptor leads outside shared memory.
  Flight(Warp& warp, const Instruction& instruction, const Flight* peer);

  /// The rows of A, if it is in registers.
  [[nodiscard]] std::span<const Slot> a_slots() const;

  /// Copies the operands out of shared memory, which may then be overwritten.
  void read_shared(const std::byte* shared);
  /// After `read_shared`, and after the flights of its addends.
  void multiply();

  void set_addend(std::uint32_t result, const std::uint32_t* row);
  void get_result(std::uint32_t result, std::uint32_t* row) const;

  const Instruction& instruction;
  const ir::GroupProduct& product;
  const Site site;
  const bool adds;
  bool has_read_shared = false;
  /// A bit for each register of A that it still reads, and for each that was overwritten too soon.
  unsigned a_in_use = 0;
  unsigned a_overwritten = 0;
  std::array<Row<std::uint32_t>, 4> a_rows;

  /// The flight whose results it adds to, if it takes them all, in order.
  std::shared_ptr<const Flight> predecessor;
  std::vector<Addend> addends;
  /// By half of a result: the registers and flights that wait for it.
  std::vector<std::uint32_t> takers;
  std::vector<AsyncAccess::Range> ranges;  ///< Of shared memory, for an observer.

 private:
  void read_a(Strip& strip) const;

  Row<std::uint32_t> metadata_;
  std::vector<std::uint32_t> a_chunks_;
  std::shared_ptr<SharedColumns> b_;
  std::unique_ptr<std::uint32_t[]> sums_;
};

}  // namespace cujit::sim
