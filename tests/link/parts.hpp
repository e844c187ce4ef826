#pragma once

#include <gmock/gmock.h>

#include <cujit/linker.hpp>
#include <cujit/program.hpp>

/// A kernel and the function that it calls, in each form that links.
namespace cujit::test {

inline constexpr auto caller_source = R"(
  __device__ int op(int x);
  namespace ns {
  __device__ int offset = 100;
  template <class T> __global__ void apply(T* values) {
    values[threadIdx.x] = op(values[threadIdx.x]) + offset;
  }
  }
  extern "C" __global__ void plain(const float* in, float* out) { *out = op(int(*in)); })";
inline constexpr auto square_source = "__device__ int op(int x) { return x * x; }";

inline Binary part(std::string_view source, Output output, Arch arch = default_arch,
                   std::vector<std::string> kernels = {}) {
  return Program{source}.compile(
      {.arch = arch, .kernels = std::move(kernels), .flags = {"-rdc=true"}, .output = output});
}

inline Binary caller(Output output, Arch arch = default_arch) {
  return part(caller_source, output, arch, {"ns::apply<int>", "plain"});
}

inline Binary square(Output output, Arch arch = default_arch) {
  return part(square_source, output, arch);
}

/// Matches a callable that throws `E` with all these texts in its message.
template <class E, class... Texts>
auto throws(Texts... texts) {
  return testing::ThrowsMessage<E>(testing::AllOf(testing::HasSubstr(texts)...));
}

}  // namespace cujit::test
