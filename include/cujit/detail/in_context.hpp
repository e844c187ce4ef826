#pragma once

#include <cujit/context.hpp>

namespace cujit::detail {

/// A share of something that a context may cache, and that therefore cannot own its context.
/// This holds both, and always lets go of the context last.
template <class T>
class InContext {
 public:
  InContext(const Context& context, std::shared_ptr<T> state) noexcept
      : context_{context}, state_{std::move(state)} {}
  InContext(const InContext&) = default;
  InContext& operator=(InContext other) noexcept {
    std::swap(context_, other.context_);
    std::swap(state_, other.state_);
    return *this;
  }

  const Context& context() const noexcept { return context_; }
  T& operator*() const noexcept { return *state_; }
  T* operator->() const noexcept { return &*state_; }

  friend bool operator==(const InContext&, const InContext&) = default;

 private:
  Context context_;
  Shared<T> state_;
};

}  // namespace cujit::detail
