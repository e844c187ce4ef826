#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace cujit::sim::check {

/// Elements whose bytes are all zero. A large array costs only the pages that are touched.
template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(std::size_t count)
      : data_{static_cast<T*>(obtain(count * sizeof(T))), Release{count * sizeof(T)}} {}

  explicit operator bool() const { return data_ != nullptr; }
  T& operator[](std::size_t index) const { return data_.get()[index]; }

  /// For an array that will be used densely: fewer page faults.
  void prefer_huge_pages() const { madvise(data_.get(), data_.get_deleter().bytes, MADV_HUGEPAGE); }

 private:
  static constexpr std::size_t least_mapped = 128 << 10;

  struct Release {
    std::size_t bytes;
    void operator()(T* data) const {
      bytes < least_mapped ? std::free(data) : void(munmap(data, bytes));
    }
  };

  static void* obtain(std::size_t bytes) {
    void* const data = bytes < least_mapped
                           ? std::calloc(bytes, 1)
                           : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == nullptr || data == MAP_FAILED) throw std::bad_alloc{};
    return data;
  }

  std::unique_ptr<T, Release> data_;
};

}  // namespace cujit::sim::check
