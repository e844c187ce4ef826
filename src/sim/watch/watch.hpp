#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "sim/origin/origin.hpp"

/// Notes which PTX NVIDIA's compilers turn into which output. It changes nothing that they return.
namespace cujit::sim::watch {

/// A call of NVRTC or nvJitLink that a program is making.
class LibraryCall {
 public:
  LibraryCall(std::string_view symbol, void* real, const std::uintptr_t* arguments);

  /// Its documented name, with no version.
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] int make() const;

  template <class T>
  [[nodiscard]] T argument(std::size_t index) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(arguments_[index]);
    } else {
      return static_cast<T>(arguments_[index]);
    }
  }

  /// Another call of the same library and version, which is not watched. Throws if there is none.
  template <class Function>
  Function* sibling(std::string_view name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(std::string_view name) const;

  std::string_view symbol_;
  std::string_view name_;
  void* real_;
  const std::uintptr_t* arguments_;
};

#define CUJIT_SIBLING(call, name) (call).sibling<decltype(::name)>(#name)

/// What a pair of calls such as nvrtcGetPTXSize and nvrtcGetPTX gives, up to its NUL.
template <class Handle, class GetSize, class GetText>
std::string fetch_text(Handle handle, GetSize get_size, GetText get_text) {
  std::size_t size = 0;
  if (get_size(handle, &size) != 0) return {};
  std::string text(size + 1, '\0');
  if (get_text(handle, text.data()) != 0) return {};
  text.resize(text.find('\0'));
  return text;
}

/// Says on stderr, once, if the origin cannot be stored.
void remember(std::string_view output, const Origin& origin);
/// The origin of a compiler's input, which is PTX itself or an earlier output.
std::optional<Origin> origin_of_input(std::string_view bytes);

/// These follow a call that succeeded.
void after_nvrtc_call(const LibraryCall& call);
void after_nvjitlink_call(const LibraryCall& call);
/// A handle that is destroyed may be given out again at once.
void before_nvrtc_call(const LibraryCall& call);
void before_nvjitlink_call(const LibraryCall& call);

/// These precede the program's `main`, and give what is to be done when it has exited, if anything.
class CommandLine;
using AtExit = std::function<void(bool has_succeeded)>;
AtExit watch_ptxas(const CommandLine& command);
AtExit watch_nvcc(const CommandLine& command);

}  // namespace cujit::sim::watch
