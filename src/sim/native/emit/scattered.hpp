#pragma once

// Accesses whose lanes each have an address of their own, and are known to be valid.

#include <vector>

#include "sim/native/emit/registers.hpp"

namespace cujit::sim::native {

/// At `origin + index * scale`.
struct Scattered {
  const Registers& registers;
  const Target& target;
  Expr origin;
  Expr index;
  std::int64_t scale = 1;
  Expr lanes;  ///< As a word.
  bool is_walking = false;
};

/// `count` neighbouring elements of `bits` in each lane. `safe` is an index that may be read.
std::vector<Expr> load_scattered(const Scattered& where, Expr safe, unsigned bits, unsigned count);

/// Lowest lane first.
void store_scattered(const Scattered& where, const std::vector<Expr>& elements);

}  // namespace cujit::sim::native
