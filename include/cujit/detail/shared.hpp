#pragma once

#include <memory>
#include <utility>

namespace cujit::detail {

/// A shared pointer that is never null: moving copies, so a handle has no moved-from state.
template <class T>
class Shared {
 public:
  Shared(std::shared_ptr<T> pointer) noexcept : pointer_{std::move(pointer)} {}
  Shared(const Shared&) = default;
  Shared& operator=(const Shared&) = default;

  T& operator*() const noexcept { return *pointer_; }
  T* operator->() const noexcept { return pointer_.get(); }

  friend bool operator==(const Shared&, const Shared&) = default;

 private:
  std::shared_ptr<T> pointer_;
};

}  // namespace cujit::detail
