#include "png.hpp"

#include <fstream>
#include <stdexcept>

namespace {

std::string big_endian(std::size_t word) {
  return {static_cast<char>(word >> 24), static_cast<char>(word >> 16),
          static_cast<char>(word >> 8), static_cast<char>(word)};
}

std::string chunk(const std::string& type, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const char byte : type + data) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  return big_endian(data.size()) + type + data + big_endian(~crc);
}

/// A zlib stream of stored blocks.
std::string zlib_stream(const std::string& bytes) {
  constexpr std::size_t most = 0xffff;
  std::string stream = "\x78\x01";
  for (std::size_t at = 0; at < bytes.size(); at += most) {
    const std::string block = bytes.substr(at, most);
    const std::string sizes = big_endian(~block.size() << 16 | block.size());
    stream += static_cast<char>(at + most >= bytes.size());
    stream.append(sizes.rbegin(), sizes.rend()).append(block);
  }
  std::uint32_t low = 1, high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<std::uint8_t>(byte)) % 65521;
    high = (high + low) % 65521;
  }
  return stream + big_endian(high << 16 | low);
}

}  // namespace

void write_png(const std::string& path, std::size_t width, std::span<const std::uint8_t> rgb) {
  const std::size_t height = rgb.size() / (3 * width);
  std::string rows;
  for (std::size_t y = 0; y < height; ++y) {
    const auto row = rgb.subspan(y * 3 * width, 3 * width);
    rows.append(1, '\0').append(row.begin(), row.end());  // 0: the row is not filtered.
  }
  const std::string eight_bit_rgb{8, 2, 0, 0, 0};
  std::ofstream file{path, std::ios::binary};
  file << "\x89PNG\r\n\x1a\n"
       << chunk("IHDR", big_endian(width) + big_endian(height) + eight_bit_rgb)
       << chunk("IDAT", zlib_stream(rows)) << chunk("IEND", "");
  if (!file.flush()) throw std::runtime_error{"cannot write " + path};
}
