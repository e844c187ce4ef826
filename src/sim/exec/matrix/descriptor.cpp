#include "sim/exec/matrix/descriptor.hpp"

#include <array>

namespace cujit::sim {

void list_chunks(const OperandLines& lines, std::vector<std::uint32_t>& addresses) {
  const auto field = [&](unsigned bit, std::uint64_t mask) {
    return static_cast<std::uint32_t>(lines.descriptor >> bit & mask);
  };
  // In chunks. Memory is in rows of 2^shift, and eight rows make an atom.
  const std::uint32_t start = field(0, 0x3fff);
  const std::uint32_t leading = field(16, 0x3fff);
  const std::uint32_t stride = field(32, 0x3fff);
  const std::uint32_t phase = field(49, 7);
  const std::uint32_t shift = std::array{0U, 3U, 2U, 1U}[field(62, 3)];
  const std::uint32_t within = (1U << shift) - 1;
  const bool swaps = lines.is_transposed && shift == 0;
  const std::uint32_t along_rows = swaps ? stride : leading;
  const std::uint32_t across_rows = swaps ? leading : stride;
  const auto place = [&](std::uint32_t row, std::uint32_t chunk) {
    const std::uint32_t plain = start + row / 8 * across_rows + (row % 8 << shift) +
                                (chunk >> shift) * along_rows + (chunk & within);
    return ((plain ^ ((plain / 8 - phase) & within)) & 0x3fff) * chunk_bytes;
  };

  const std::uint32_t chunks = lines.bytes / chunk_bytes;
  addresses.resize(addresses.size() + std::size_t{lines.count} * chunks);
  std::uint32_t* to = addresses.data() + addresses.size() - std::size_t{lines.count} * chunks;
  const std::uint32_t end = lines.first + lines.count;
  for (std::uint32_t line = lines.first; line < end; line += lines.is_transposed ? 8 : 1) {
    if (lines.is_transposed) {
      for (std::uint32_t k = 0; k < 8 * chunks; ++k) *to++ = place(k, line / 8);
    } else {
      for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) *to++ = place(line, chunk);
    }
  }
}

}  // namespace cujit::sim
