#pragma once

// How a value differs from lane to lane. Most addresses and loop counters follow a pattern that is
// known when compiling, so one or two scalars stand for all 32 lanes.

#include <optional>

#include "sim/exec/native_code.hpp"

namespace cujit::sim::native {

struct Shape {
  enum Kind : std::uint8_t {
    unset,    ///< Nothing that sets it has been seen yet.
    linear,   ///< base + offsets[lane] + stride * steps[lane], where lane 0 has the base.
    indexed,  ///< base + scale * index[lane], with indices of 32 bits.
    varying,
  };

  Kind kind = unset;
  LanePattern offsets{};
  LanePattern steps{};
  /// The base's lowest `known_bits` bits are those of `known`.
  unsigned known_bits = 0;
  std::uint64_t known = 0;
  std::int64_t scale = 0;
  bool is_signed = false;

  static Shape uniform(unsigned known_bits = 0, std::uint64_t known = 0);

  [[nodiscard]] bool has_steps() const { return steps != LanePattern{}; }
  [[nodiscard]] bool is_uniform() const {
    return kind == linear && !has_steps() && offsets == LanePattern{};
  }
  [[nodiscard]] std::optional<std::uint64_t> constant() const {
    return is_uniform() && known_bits == 64 ? std::optional{known} : std::nullopt;
  }
  /// Whether its lanes differ only in the lowest `bits` bits, and those are known.
  [[nodiscard]] bool differs_within(unsigned bits) const;
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// The most exact shape that describes both.
Shape either(const Shape& a, const Shape& b);

/// That of `%tid` along an axis, if it is the same in every warp.
Shape thread_shape(const Dim3& block, unsigned axis);

/// What is known around an instruction.
struct Setting {
  const Program& program;
  const ir::Function& function;
  const Specialisation& specialisation;
  /// Whether its result goes on to be an address. Only then is it worth a test for overflow, or
  /// keeping apart from its index.
  bool makes_address = false;
};

/// That of each result, given those of the sources.
Shape shape_of_result(const ir::Instruction& step, std::span<const Shape> sources,
                      const Setting& setting);

/// The shape of `value`, which is of the narrow `type`, once it is extended to 64 bits.
Shape extended(const Shape& value, Type type, bool makes_address);
Shape product(const Shape& a, const Shape& b);

}  // namespace cujit::sim::native
