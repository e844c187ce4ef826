#pragma once

#include <string>
#include <string_view>

#include "compile/digest.hpp"

/// No mutation survives a checksum, so this mends that of the saved binary at `start`.
inline std::string with_right_checksum(std::string_view input, std::size_t start = 0) {
  using namespace cujit::detail;
  constexpr std::size_t mark_and_version = 16;
  const std::size_t checksum = start + mark_and_version;
  std::string bytes{input};
  if (bytes.size() < checksum + sizeof(Digest)) return bytes;
  const Digest right = digest_of_bytes(input.substr(checksum + sizeof(Digest)));
  return bytes.replace(checksum, sizeof(Digest), Writer{}(right).bytes);
}
