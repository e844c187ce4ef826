#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

namespace cujit::sim::machine {

/// Ends a call with the code that the real driver would return.
class Failure : public std::runtime_error {
 public:
  explicit Failure(CUresult code, const std::string& log = "")
      : std::runtime_error{log}, code_{code} {}
  [[nodiscard]] CUresult code() const { return code_; }

 private:
  CUresult code_;
};

[[noreturn]] void fail(CUresult code);
/// Fails with CUDA_ERROR_NOT_SUPPORTED, and names `feature` on stderr the first time.
[[noreturn]] void fail_unsupported(const std::string& feature);

inline void require(bool condition, CUresult code = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) fail(code);
}

/// What a caller's pointer points to, if it is not null.
template <class T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Prints one line for the user on stderr.
void tell_user(const std::string& message);

const char* error_name(CUresult code);  ///< Null if cuda.h has no such code.

}  // namespace cujit::sim::machine
