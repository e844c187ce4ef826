#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <cujit/binary.hpp>
#include <cujit/compile_options.hpp>
#include <cujit/nvrtc.hpp>
#include <cujit/stream.hpp>

/// std::hash for the core's value types and shared handles.
namespace cujit::detail {

template <class... Parts>
std::size_t hash_all(const Parts&... parts) noexcept {
  std::size_t seed = 0;
  ((seed = (seed ^ std::hash<Parts>{}(parts)) * 0x9E3779B1U + (seed >> 7)), ...);
  return seed;
}

}  // namespace cujit::detail

#define CUJIT_HASH(Type, ...)                                         \
  template <>                                                         \
  struct std::hash<cujit::Type> {                                     \
    std::size_t operator()(const cujit::Type& value) const noexcept { \
      return cujit::detail::hash_all(__VA_ARGS__);                    \
    }                                                                 \
  }

CUJIT_HASH(Arch, value.major, value.minor, value.suffix);
CUJIT_HASH(Binary, value.id());
CUJIT_HASH(Context, value.native());
CUJIT_HASH(Define, value.name, value.value);
CUJIT_HASH(Device, value.ordinal());
CUJIT_HASH(Dim3, value.x, value.y, value.z);
CUJIT_HASH(Kernel, value.native());
CUJIT_HASH(LaunchConfig, value.grid, value.block, value.shared_bytes, value.threads.value_or(-1));
CUJIT_HASH(MemoryPool, value.native());
CUJIT_HASH(Module, value.native());
CUJIT_HASH(NvrtcVersion, value.major, value.minor);
CUJIT_HASH(Stream, cujit::detail::handle_of(value));
CUJIT_HASH(Uuid, std::string_view{reinterpret_cast<const char*>(value.bytes), sizeof value.bytes});

#undef CUJIT_HASH

template <class T>
struct std::hash<cujit::DeviceSpan<T>> {
  std::size_t operator()(const cujit::DeviceSpan<T>& span) const noexcept {
    return cujit::detail::hash_all(span.data(), span.size());
  }
};
