// check_kernels FILE...: runs each KERNEL of the files as the engine's tests do, but through the
// driver.

#include <cstdio>
#include <string>

#include <cujit/cujit.hpp>

int main(int argc, char** argv) try {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  int kernels = 0;
  for (const char* file : std::span{argv + 1, argv + argc}) {
    const auto program = cujit::Program::from_file(file);
    const cujit::Module module{device, program.compile({.arch = device.arch(),
                                                        .flags = {"-default-device"},
                                                        .output = cujit::Output::ptx})};
    const std::string& source = program.source();
    for (std::size_t at = 0; (at = source.find("\nKERNEL(", at)) != std::string::npos; ++kernels) {
      at = source.find('(', at) + 1;
      const std::string name = source.substr(at, source.find(')', at) - at);
      const auto finished = stream.upload(std::vector<unsigned>(1));
      const auto scratch = stream.upload(std::vector<int>(1 << 14));
      // Only other launches run their blocks in parallel.
      const bool cooperative = source.find("this_grid") != std::string::npos;
      stream.launch(module.kernel(name),
                    {.grid = 6, .block = 128, .shared_bytes = 512, .cooperative = cooperative},
                    finished, scratch);
      if (stream.download(finished)[0] != 6 * 128)
        throw std::runtime_error{name + " did not finish"};
    }
  }
  return kernels > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
