#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

/// Writes rows of red, green and blue bytes as an uncompressed PNG. Throws std::runtime_error.
void write_png(const std::string& path, std::size_t width, std::span<const std::uint8_t> rgb);
