#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/exec/device_services.hpp"
#include "sim/exec/image.hpp"

namespace cujit::sim {

/// An image loaded into one context: its variables have addresses and initial values.
class LoadedImage {
 public:
  /// Gives zero-filled memory for one variable, of its size and alignment. It may throw. The caller
  /// owns that memory, and frees it after the last launch.
  using Allocate = std::function<MemoryRange(const VariableInfo&)>;

  LoadedImage(Image image, const Allocate& allocate);

  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] std::uint64_t address_of(const VariableInfo& variable) const {
    return addresses_[variable.index];
  }

  /// The address of each symbol, but for those in shared memory, which a launch sets as it needs
  /// them. Tables are used again, so a launch does not pay for the variables of other kernels.
  [[nodiscard]] std::shared_ptr<std::uint64_t[]> borrow_symbols() const;

 private:
  struct Tables {
    std::mutex mutex;
    std::vector<std::unique_ptr<std::uint64_t[]>> spare;
  };

  Image image_;
  std::vector<std::uint64_t> addresses_;
  std::shared_ptr<Tables> tables_ = std::make_shared<Tables>();
};

}  // namespace cujit::sim
