// Inlines a function that is compiled at run time into a kernel that was compiled at build time.

#include <iostream>
#include <vector>

#include <cujit/cujit.hpp>
#include <precompiled.hpp>

constexpr auto user_source = "__device__ float user_function(float x) { return 3 * x + 1; }";

int main() try {
  const cujit::Device device{0};
  const cujit::Stream stream{device};

  const cujit::Binary& kernel = precompiled::transform_cu().binary(device.arch());
  const cujit::Binary function =
      cujit::Program{user_source}.compile({.arch = device.arch(), .output = cujit::Output::lto_ir});
  const cujit::Binary linked = cujit::Linker{}.add(kernel).add(function).link();

  const auto values = stream.upload(std::vector<float>{0, 1, 2, 3});
  const cujit::Kernel transform = cujit::Module{device, linked}.kernel("transform");
  stream.launch(transform, cujit::cover(values.size()), values, values.size());
  const bool is_right = stream.download(values) == std::vector<float>{1, 4, 7, 10};

  const std::string_view ptx = linked.ptx();
  const bool is_inlined = ptx.find("fma.rn.f32") != ptx.npos && ptx.find("call") == ptx.npos;
  std::cout << ptx << '\n'
            << transform.signature() << " gave the " << (is_right ? "right" : "WRONG")
            << " result, and user_function was " << (is_inlined ? "inlined" : "NOT inlined")
            << ".\n";
  return is_right && is_inlined ? 0 : 1;
} catch (const cujit::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
