#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "../results.hpp"

// Two steps, so that cuda.h's macros give the versioned name.
#define ATTEMPT(function, ...) ATTEMPT_VERSIONED(function, __VA_ARGS__)
#define ATTEMPT_VERSIONED(function, ...) \
  reinterpret_cast<decltype(&function)>(::cujit::differential::driver_entry(#function))(__VA_ARGS__)
#define MUST(function, ...) ::cujit::differential::must(ATTEMPT(function, __VA_ARGS__))

namespace cujit::differential {

void* driver_entry(const char* name);

struct DriverError : std::runtime_error {
  explicit DriverError(CUresult code)
      : std::runtime_error{"the driver gave error " + std::to_string(code)}, result{code} {}
  CUresult result;
};

/// Throws any result but success. A case that throws one records it.
void must(CUresult result);

using Bytes = std::vector<std::uint8_t>;

/// Device 0 of whichever libcuda.so.1 the loader finds.
class Gpu {
 public:
  static constexpr std::size_t buffer_bytes = 1U << 20U;

  explicit Gpu(std::filesystem::path kernels);

  [[nodiscard]] std::string name() const;
  /// From a file of CUDA C++.
  CUfunction kernel(const std::string& file, const std::string& name);

  struct Shape {
    std::array<unsigned, 3> grid{1, 1, 1};
    unsigned threads = 128;
    std::array<unsigned, 3> cluster{};  ///< Zeros for no attribute.
    unsigned shared_bytes = 0;
  };
  CUresult try_launch(CUfunction kernel, const Shape& shape, std::vector<void*> arguments) const;
  void upload(CUdeviceptr to, std::span<const std::uint8_t> bytes) const;
  void download(CUdeviceptr from, std::size_t bytes, Words& more) const;

  CUdeviceptr in = 0;
  CUdeviceptr out = 0;

 private:
  std::filesystem::path kernels_;
  std::map<std::string, CUmodule> modules_;
  CUdevice device_ = 0;
};

using Scenarios = std::vector<std::pair<std::string, std::function<Words(Gpu&)>>>;

/// The same bytes on every machine.
Bytes random_bytes(std::size_t count, unsigned seed);

void add_cluster_scenarios(Scenarios& scenarios);
void add_bulk_scenarios(Scenarios& scenarios);
void add_tensor_scenarios(Scenarios& scenarios);
/// Those that end in a fault, after which a process can use the device no more.
void add_invalid_scenarios(Scenarios& scenarios);
/// Of those, the accesses to a block of the cluster that is out of reach.
void add_stray_scenarios(Scenarios& scenarios);

}  // namespace cujit::differential
