#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Each fuzzer defines this. It may abort, but must not let an exception out.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
