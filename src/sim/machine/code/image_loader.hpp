#pragma once

#include <cuda.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <span>
#include "sim/exec/image.hpp"
#include "sim/machine/object.hpp"

namespace cujit::sim::machine {

class Device;

/// A caller's CUjit_option arrays. Only the logs and the wall time mean anything here.
class JitOptions {
 public:
  JitOptions() = default;
  JitOptions(unsigned count, const CUjit_option* keys, void** values);

  /// Runs `step`, and reports how it went through the options. Without an error log to write to,
  /// the message goes to stderr.
  template <class Step>
  decltype(auto) reporting(const Step& step) const {
    const Timer timer{*this};
    try {
      return step();
    } catch (const Failure& failure) {
      write_error(failure);
      throw;
    }
  }

 private:
  struct Log {
    char* text = nullptr;
    void** size = nullptr;
    std::size_t capacity = 0;

    void write(std::string_view message) const;
  };
  struct Timer {
    explicit Timer(const JitOptions& options);
    ~Timer();

    void** slot;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  };

  void write_error(const Failure& failure) const;

  Log info_;
  Log error_;
  void** wall_time_ = nullptr;
};

/// An image that counts what the settings ask for. Throws PtxError.
Image build_image(std::span<const PtxSource> sources);
/// Takes PTX text, a Linker's output, or what a compiler was seen to make of PTX. Anything else
/// that is compiled is refused, unread, with CUDA_ERROR_NO_BINARY_FOR_GPU.
Image load_image(const void* data);
/// Fails with CUDA_ERROR_FILE_NOT_FOUND.
std::string read_image_file(const char* path);
/// Fails where the real driver could not compile the image for this device.
void check_image_fits(const Image& image, const Device& device, bool whatever_its_target = false);

/// cuLink over PTX. Its output is the inputs in one text, which only `load_image` understands.
class Linker : public Handled<Linker, CUlinkState> {
 public:
  explicit Linker(JitOptions jit_options) : options_{jit_options} {}

  void add(CUjitInputType type, std::string_view data, const char* name);
  /// Lasts as long as this linker.
  std::string& complete();

 private:
  JitOptions options_;
  std::string bundle_;
};

}  // namespace cujit::sim::machine
