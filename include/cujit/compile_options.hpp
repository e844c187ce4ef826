#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <cujit/arch.hpp>

namespace cujit {

/// A macro for a compile: `"N=4"`, `{"N", "4"}` or `{"N", 4}`. A bare `"DEBUG"` is defined as 1.
struct Define {
  Define(std::string_view text) : name{text.substr(0, text.find('='))} {
    value = name.size() < text.size() ? text.substr(name.size() + 1) : "1";
  }
  Define(const char* text) : Define{std::string_view{text}} {}
  Define(const std::string& text) : Define{std::string_view{text}} {}
  Define(std::string macro, std::string text) : name{std::move(macro)}, value{std::move(text)} {}

  template <class Integer>
    requires(std::is_integral_v<Integer> && !std::is_same_v<Integer, char>)
  Define(std::string macro, Integer number) : Define{std::move(macro), std::to_string(number)} {}

  friend bool operator==(const Define&, const Define&) = default;

  std::string name;
  std::string value;
};

/// What a compile produces.
enum class Output : std::uint8_t {
  cubin,     ///< A CUBIN, and the PTX it was made from.
  ptx,       ///< PTX only.
  lto_ir,    ///< LTO-IR only, for a linker.
  optix_ir,  ///< OptiX-IR only.
};

/// What `compile` targets unless told otherwise: the oldest architecture that NVRTC 12 and 13 both
/// support. Its PTX runs on every later GPU.
inline constexpr Arch default_arch{7, 5};

struct CompileOptions {
  /// If not set, `Program::kernel` takes the device's and `Program::compile` takes `default_arch`.
  std::optional<Arch> arch{};
  /// Kernels by their source names, such as "ns::saxpy<float>". Naming a template instantiates it.
  std::vector<std::string> kernels{};
  std::vector<Define> defines{};
  std::vector<std::string> include_dirs{};
  /// NVRTC's own options, such as "--use_fast_math".
  std::vector<std::string> flags{};
  /// `__device__` and `__constant__` variables by their source names, for `Binary::lowered_name`.
  std::vector<std::string> variables{};
  Output output = Output::cubin;
  /// If NVRTC does not know `arch`, makes PTX for the nearest architecture below it.
  bool nearest_arch = false;

  friend bool operator==(const CompileOptions&, const CompileOptions&) = default;
};

}  // namespace cujit
