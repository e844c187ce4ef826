#pragma once

#include <cstdint>
#include <string>

namespace cujit::sim {

/// The memory of the thread that prints.
class PrintfMemory {
 public:
  /// The `size` bytes at a generic address, up to 8. Throws if the thread could not read them.
  virtual std::uint64_t read(std::uint64_t address, unsigned size) = 0;

 protected:
  ~PrintfMemory() = default;
};

struct Printed {
  std::string text;
  int arguments = 0;  ///< What the device's printf returns.
};

/// The string at `address`, up to its NUL or `most` bytes.
std::string read_string(PrintfMemory& memory, std::uint64_t address, std::size_t most = 1U << 20U);

/// What `vprintf(format, arguments)` prints. The arguments are packed, each aligned to its size.
Printed format_printf(PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments);

}  // namespace cujit::sim
