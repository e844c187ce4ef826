#pragma once

// Turns scalar functions into handlers over whole rows.
//
//   float add(float a, float b) { return a + b; }
//   decoder.emit(vectorized<lanewise<add>>(), {d, a, b});

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "sim/exec/instruction.hpp"

/// Compiles a function that is no handler for wide vectors too; the loader picks one.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CUJIT_ALSO_WIDE [[gnu::target_clones("avx2", "default")]]
#else
#define CUJIT_ALSO_WIDE
#endif

namespace cujit::sim {

/// A row's worth of values outside the register file.
template <class T>
using Row = std::array<Cell<T>, warp_size>;

/// `1 << lane`, as a table so that loops over it vectorise on every instruction set.
inline constexpr Row<LaneMask> lane_bit = [] {
  Row<LaneMask> bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

constexpr unsigned first_lane(LaneMask mask) {
  return static_cast<unsigned>(std::countr_zero(mask));
}

/// Calls `visit(lane)` for each lane of `mask`, lowest first.
template <class Visit>
void for_each_lane(LaneMask mask, Visit&& visit) {
  for (; mask != 0; mask &= mask - 1) visit(first_lane(mask));
}

/// T is an integer, or any trivially copyable type of 2, 4 or 8 bytes.
template <class T>
constexpr T from_cell(Cell<T> cell) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(cell);
  } else if constexpr (sizeof(T) == 2) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(cell));
  } else {
    return std::bit_cast<T>(cell);
  }
}

/// Extends a narrow integer by its sign, as a register wider than the type requires.
template <class T>
constexpr Cell<T> to_cell(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Cell<T>>(value);
  } else if constexpr (sizeof(T) == 2) {
    return std::bit_cast<std::uint16_t>(value);
  } else {
    return std::bit_cast<Cell<T>>(value);
  }
}

/// Copies the lanes of `mask` from one row to another.
void blend_row(std::uint32_t* to, const std::uint32_t* from, LaneMask mask);
void blend_row(std::uint64_t* to, const std::uint64_t* from, LaneMask mask);

/// Reads an operand lane by lane. `bool` reads a predicate.
template <class T>
class Source {
 public:
  Source(const Lanes& lanes, Slot slot) : cells_{lanes.row<T>(slot)} {}
  T operator[](unsigned lane) const { return from_cell<T>(cells_[lane]); }

 private:
  const Cell<T>* cells_;
};

template <>
class Source<bool> {
 public:
  Source(const Lanes& lanes, Slot slot) : bits_{lanes.predicate(slot)} {}
  bool operator[](unsigned lane) const { return (bits_ & lane_bit[lane]) != 0; }

 private:
  LaneMask bits_;
};

/// The lanes, of all 32, for which `test(lane)` holds.
template <class Test>
LaneMask lanes_where(Test&& test) {
  LaneMask bits = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    bits |= lane_bit[lane] & (0U - static_cast<LaneMask>(test(lane)));
  }
  return bits;
}

/// Sets `slot` to `compute(lane)` in the executing lanes; a `bool` sets a predicate. `compute` runs
/// for all 32 lanes, so it must be harmless on any bits. It may read the row being set, but only
/// in its own lane.
template <class Compute>
void write_row(const Lanes& lanes, Slot slot, Compute&& compute) {
  using T = decltype(compute(0U));
  if constexpr (std::is_same_v<T, bool>) {
    lanes.set_predicate(slot, lanes_where(compute));
  } else {
    alignas(32) Row<T> partial;
    Cell<T>* const row = lanes.row<T>(slot);
    const LaneMask mask = lanes.mask;
    Cell<T>* const out = mask == all_lanes ? row : partial.data();
    // Two rows are the same or apart, so no lane depends on another.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (unsigned lane = 0; lane < warp_size; ++lane) out[lane] = to_cell<T>(compute(lane));
    if (mask != all_lanes) blend_row(row, out, mask);
  }
}

/// Like `write_row`, but `compute` runs only for the executing lanes.
template <class Compute>
void write_active(const Lanes& lanes, Slot slot, Compute&& compute) {
  using T = decltype(compute(0U));
  if constexpr (std::is_same_v<T, bool>) {
    LaneMask bits = 0;
    for_each_lane(lanes.mask, [&](unsigned lane) { bits |= compute(lane) ? lane_bit[lane] : 0; });
    lanes.set_predicate(slot, bits);
  } else {
    Cell<T>* const row = lanes.row<T>(slot);
    for_each_lane(lanes.mask, [&](unsigned lane) { row[lane] = to_cell<T>(compute(lane)); });
  }
}

/// A scalar function with a parameter of this type, which must be its last, gets
/// `Instruction::mode` there.
struct Mode {
  std::uint32_t bits;
};

namespace detail {

template <class T>
auto argument(const Lanes& lanes, const Instruction& instruction, std::size_t index) {
  if constexpr (std::is_same_v<T, Mode>) {
    struct Uniform {
      Mode mode;
      Mode operator[](unsigned /*lane*/) const { return mode; }
    };
    return Uniform{{instruction.mode}};
  } else {
    return Source<T>{lanes, instruction.operands[index + 1]};
  }
}

template <auto Function, bool ActiveOnly, class... Sources>
void apply_sources(const Lanes& lanes, Slot destination, Sources... sources) {
  const auto compute = [=](unsigned lane) { return Function(sources[lane]...); };
  if constexpr (ActiveOnly) {
    write_active(lanes, destination, compute);
  } else {
    write_row(lanes, destination, compute);
  }
}

template <auto Function, bool ActiveOnly, class Result, class... Parameters>
void apply(const Lanes& lanes, const Instruction& instruction, Result (*)(Parameters...)) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    apply_sources<Function, ActiveOnly>(lanes, instruction.operands[0],
                                        argument<Parameters>(lanes, instruction, Index)...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace detail

/// The handler for `operands[0] = Function(operands[1], ...)`, by `write_row`. Function's
/// signature gives the types.
template <auto Function>
void lanewise(Lanes& lanes, const Instruction& instruction) {
  detail::apply<Function, false>(lanes, instruction, Function);
}

/// The same by `write_active`: for a function that is slow, or that does not vectorise.
template <auto Function>
void active_lanewise(Lanes& lanes, const Instruction& instruction) {
  detail::apply<Function, true>(lanes, instruction, Function);
}

/// Gives `choose(T{})` for the integer T that moves a value of `type` to or from a register.
template <class Choose>
Handler for_storage_type(Type type, Choose&& choose) {
  switch (size_of(type)) {
    case 1: return is_signed(type) ? choose(std::int8_t{}) : choose(std::uint8_t{});
    case 2: return is_signed(type) ? choose(std::int16_t{}) : choose(std::uint16_t{});
    case 4: return choose(std::uint32_t{});
    default: return choose(std::uint64_t{});
  }
}

/// Whether handlers may use AVX2, FMA, F16C and BMI. CUJIT_SIM_BASELINE=1 says no.
bool has_wide_vectors();

#ifdef __x86_64__
namespace detail {
template <Handler Body>
[[gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"), gnu::flatten]] void wide(
    Lanes& lanes, const Instruction& instruction) {
  Body(lanes, instruction);
}
}  // namespace detail
#endif

/// `Body` built for the best instruction set of this CPU, with all that it calls inlined. That
/// compiles it twice, so it is for handlers that real kernels run often.
template <Handler Body>
Handler vectorized() {
#ifdef __x86_64__
  if (has_wide_vectors()) return detail::wide<Body>;
#endif
  return Body;
}

}  // namespace cujit::sim
