#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "case.hpp"

namespace cujit::differential {

/// Device 0 of whichever libcuda.so.1 the loader finds. Failures throw std::runtime_error.
class Driver {
 public:
  using Module = std::shared_ptr<CUmod_st>;

  /// With `odd_float_mode`, every call is made in an unusual floating-point environment.
  explicit Driver(bool odd_float_mode);

  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] Module load(const std::string& ptx) const;

  /// The kernel's outputs, thread after thread.
  [[nodiscard]] std::vector<std::uint64_t> run(const Module& module, const std::string& kernel,
                                               const Case& test, bool cooperative) const;

 private:
  template <class Function, class... Args>
  void call(const char* name, Args... args) const;

  void* library_;
  bool odd_float_mode_;
  CUdevice device_ = 0;
  CUdeviceptr in_ = 0;
  CUdeviceptr out_ = 0;
  CUdeviceptr scratch_ = 0;
};

}  // namespace cujit::differential
