#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace cujit::sim::check {

/// Memory that one thread needs for one trial. It goes on to later trials, since threads that take
/// fresh pages from the system wait for each other.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Aligned to 16. `bytes` is a multiple of that, and at most a few pages.
  std::byte* take(std::size_t bytes) {
    if (bytes > left_) refill();
    left_ -= bytes;
    return chunks_.back().get() + (chunk_bytes - left_ - bytes);
  }
  template <class T>
  T* keep(const T& value) {
    return new (take((sizeof(T) + 15) / 16 * 16)) T{value};
  }

 private:
  static constexpr std::size_t chunk_bytes = 256 << 10;

  void refill();

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::size_t left_ = 0;
};

}  // namespace cujit::sim::check
