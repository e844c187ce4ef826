#pragma once

namespace cujit::platform {

/// Where the driver is looked for, in order.
#ifdef _WIN32
inline constexpr const char* driver_names[]{"nvcuda.dll"};
#else
inline constexpr const char* driver_names[]{
    "libcuda.so.1",
    "/usr/lib/wsl/lib/libcuda.so.1",
    "/usr/local/nvidia/lib64/libcuda.so.1",  // Where Kubernetes mounts it.
    "/run/opengl-driver/lib/libcuda.so.1",   // NixOS.
};
#endif

}  // namespace cujit::platform
