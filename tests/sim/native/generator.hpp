#pragma once

#include <string>

namespace cujit::sim::testing {

inline constexpr unsigned generated_words = 1U << 14U;

/// A kernel `k(unsigned* memory, unsigned n)` over `generated_words` words, which is the same for
/// the same seed. It races, diverges and sometimes faults, but reads no register before setting it.
std::string generate_ptx(unsigned seed);

}  // namespace cujit::sim::testing
