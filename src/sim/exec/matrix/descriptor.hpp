#pragma once

// Where a matrix descriptor says that an operand of wgmma lies in shared memory.

#include <cstdint>
#include <vector>

namespace cujit::sim {

inline constexpr unsigned chunk_bytes = 16;

/// Some rows of A or columns of B, which are called lines here.
struct OperandLines {
  std::uint64_t descriptor = 0;
  unsigned first = 0;  ///< A multiple of 8, as is the count.
  unsigned count = 0;
  unsigned bytes = 0;  ///< In each.
  bool is_transposed = false;

  friend bool operator==(const OperandLines&, const OperandLines&) = default;
};

/// Appends the address of each chunk of 16 bytes, line by line. A chunk of a transposed operand has
/// one element of each of eight lines, and those lines' chunks follow each other along k.
void list_chunks(const OperandLines& lines, std::vector<std::uint32_t>& addresses);

}  // namespace cujit::sim
