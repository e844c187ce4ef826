#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cujit::sim {

struct Texture;

/// The device addresses [begin, end).
struct MemoryRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writable = true;
  std::uint64_t shift = 0;  ///< Added to an address, it gives where the host keeps the byte.
};

/// What a running kernel needs of its device. Workers call it from several threads at once.
class DeviceServices {
 public:
  virtual ~DeviceServices() = default;

  /// The live range that holds `address` and that this device may access, or an empty range.
  /// Workers remember the answer, so the range must stay mapped until the launch returns.
  virtual MemoryRange find_range(std::uint64_t address) = 0;

  /// Device-side `malloc`: 16-byte aligned memory that `find_range` knows, or 0.
  virtual std::uint64_t heap_allocate(std::size_t bytes) = 0;
  /// Device-side `free` of a non-null address. False if it is no live heap allocation.
  virtual bool heap_free(std::uint64_t address) = 0;

  /// A texture or surface object, which lasts until the launch returns. Null if there is none.
  virtual const Texture* find_texture(std::uint64_t /*handle*/) { return nullptr; }
  /// `cudaGraphSetConditional`. False if there is no such handle.
  virtual bool set_condition(std::uint64_t /*handle*/, unsigned /*value*/) { return false; }

  /// The formatted text of one `printf` call of one thread, for stdout.
  virtual void print(std::string_view text) = 0;
  /// The line of one thread's failed `assert`, for stderr. The launch then faults.
  virtual void print_assertion(std::string_view text) = 0;
};

}  // namespace cujit::sim
