#pragma once

// LLVM's optimiser, code generator and linker. All of this throws std::runtime_error.

#include <memory>
#include <string>
#include <string_view>

#include "sim/native/emit/expr.hpp"
#include "sim/native/emit/target.hpp"

namespace cujit::sim::native {

struct Host {
  /// With CUJIT_SIM_BASELINE=1 it is the first CPU of its kind, and with 2 one that has AVX2.
  static const Host& get();

  std::string triple;
  std::string cpu;
  std::string features;
  Target target;
};

/// Says all that the machine code depends on, apart from the host and LLVM itself.
std::string bitcode_of(const Assembly& assembly);

/// Gives an object file whose one function is `name`.
std::string compile(const Assembly& assembly, const std::string& name);

/// The function `name`, if it is loaded already or `object` is not empty. It stays loaded for as
/// long as any such pointer lasts.
std::shared_ptr<const void> link(const std::string& name, std::string_view object);

}  // namespace cujit::sim::native
