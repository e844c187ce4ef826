// Does what its arguments say, in order:
//   file=PATH, string=TEXT   start a program; a string is called k.cu
//   header=TEXT              gives it an in-memory header, h.cuh
//   define=N                 defines VARIANT
//   grid=N, block=N, n=N     for later launches
//   run=KERNEL               launches KERNEL(data, n), where data is 4 MiB of zeros
//   link=TEXT                links the program with that by LTO, and launches its k
//   abort=                   crashes

#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

#include <cujit/cujit.hpp>
#include <cujit/linker.hpp>

int main(int argc, char** argv) try {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const auto data = stream.alloc<int>(1 << 20);
  cujit::Program program{""};
  std::map<std::string, int> numbers{{"grid", 1}, {"block", 32}};
  const auto launch = [&](const cujit::Kernel& kernel) {
    stream.fill(data, 0);
    stream.launch(kernel, {.grid = numbers["grid"], .block = numbers["block"]}, data, numbers["n"]);
    stream.synchronize();
  };
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string key = word.substr(0, word.find('='));
    const std::string value = word.substr(key.size() + 1);
    if (key == "file") {
      program = cujit::Program::from_file(value);
    } else if (key == "string") {
      program = cujit::Program{value, "k.cu"};
    } else if (key == "header") {
      program.add_header("h.cuh", value);
    } else if (key == "run") {
      launch(program.kernel(device, value, {.defines = {{"VARIANT", numbers["define"]}}}));
    } else if (key == "link") {
      const cujit::CompileOptions options{.arch = device.arch(), .output = cujit::Output::lto_ir};
      const cujit::Binary part = cujit::Program{value, "part.cu"}.compile(options);
      const cujit::Binary whole = cujit::Linker{}.add(program.compile(options)).add(part).link();
      launch(cujit::Module{device, whole}.kernel("k"));
    } else if (key == "abort") {
      std::abort();
    } else {
      numbers[key] = std::stoi(value);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
