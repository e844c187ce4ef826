#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/machine/failure.hpp"

namespace cujit::sim::machine {

/// Something that a program holds a handle to. Handles are numbers that are never reused, so a
/// stale or made-up one is an error and never a crash.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  /// Unique in the process.
  [[nodiscard]] std::uint64_t id() const { return id_; }

  /// Keeps this alive for the program, until `retire`.
  void publish();
  [[nodiscard]] bool is_published() const { return self_ != nullptr; }
  /// Undoes `publish`. The handle stays valid while anything else holds the object.
  void unpublish();
  /// Invalidates the handle. The object goes once no queued work needs it, which may be at once.
  void retire();
  /// Answers to the handle of `predecessor`, as a primary context does after a reset.
  void take_handle_of(Object& predecessor);

  static Object* from_handle(const void* handle);
  /// Every object that the program holds a handle to.
  static std::vector<std::shared_ptr<Object>> all_published();

  /// The context that takes this object with it when it is destroyed, or 0.
  [[nodiscard]] virtual std::uint64_t owner_id() const { return 0; }

 protected:
  void* raw_handle();

 private:
  std::uint64_t id_;
  std::uintptr_t handle_ = 0;
  std::shared_ptr<Object> self_;
};

/// The object behind handles of type `Native`. A call that is given a bad one fails with `Invalid`.
template <class Self, class Native, CUresult Invalid = CUDA_ERROR_INVALID_HANDLE>
class Handled : public Object {
 public:
  Native handle() { return static_cast<Native>(raw_handle()); }
  std::shared_ptr<Self> share() { return std::static_pointer_cast<Self>(shared_from_this()); }

  static Self* find(const void* handle) { return dynamic_cast<Self*>(from_handle(handle)); }
  static Self& get(Native handle) {
    Self* object = find(handle);
    if (object == nullptr) fail(Invalid);
    return *object;
  }

  /// Makes one that the program owns.
  template <class... Args>
  static Self& create(Args&&... args) {
    const auto object = std::make_shared<Self>(std::forward<Args>(args)...);
    object->publish();
    return *object;
  }

 private:
  Handled() = default;
  friend Self;
};

}  // namespace cujit::sim::machine
