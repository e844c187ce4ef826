#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cujit/binary.hpp>
#include <cujit/kernel.hpp>

namespace cujit {

/// One source's saved binaries for several architectures, as CMake's `cujit_precompile` embeds
/// them. It never needs NVRTC.
class CUJIT_API Precompiled {
 public:
  /// `name` says in errors what they are.
  Precompiled(std::string_view name, std::vector<Binary> binaries)
      : name_{name}, binaries_{std::move(binaries)} {}

  std::span<const Binary> binaries() const noexcept { return binaries_; }

  /// The newest binary that a device of this architecture can run, by its CUBIN or else by its PTX.
  /// Throws an ArgumentError that lists the architectures there are.
  const Binary& binary(Arch device, SourceLocation at = {}) const;

  /// Loads the best binary for the context's device and finds the kernel. Repeats share one module.
  Kernel kernel(const Context& context, std::string_view name, SourceLocation at = {}) const;

 private:
  std::string name_;
  std::vector<Binary> binaries_;
};

}  // namespace cujit
