// Compiles a kernel and prints its signature and PTX. Needs no GPU and no driver.
//
//   saxpy_ptx [ARCH]

#include <iostream>

#include <cujit/program.hpp>
#include <cujit/type_name.hpp>

constexpr auto source = R"(
  template <class T>
  __global__ void saxpy(T a, const T* x, T* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  })";

int main(int argc, char** argv) try {
  const cujit::Arch arch = argc > 1 ? cujit::Arch::parse(argv[1]) : cujit::default_arch;
  const std::string name = cujit::template_name<float>("saxpy");

  const cujit::Program program{source, "saxpy.cu"};
  const cujit::Binary binary = program.compile({.arch = arch, .kernels = {name}});

  std::cout << "// " << name << " is " << binary.lowered_name(name) << ", and takes\n";
  for (const cujit::Parameter& parameter : binary.find_kernel(name)->parameters) {
    std::cout << "//   " << parameter.type_name << " (" << parameter.type.size << " bytes)\n";
  }
  std::cout << "// " << (binary.from_cache() ? "Found in the cache" : "Compiled") << ", with "
            << binary.cubin().size() << " bytes of CUBIN.\n"
            << binary.ptx();
} catch (const cujit::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
