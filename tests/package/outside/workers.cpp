// Fails unless worker processes compile, since cujit would quietly do without them.
#include <sys/wait.h>

#include <cstdio>

#include <cujit/compile_all.hpp>
#include <cujit/cujit.hpp>

int main() {
  cujit::configure({.cache = false, .workers = 2});
  const cujit::Program program{"__global__ void store(int* out) { *out = VALUE; }"};
  const std::vector<cujit::Binary> binaries = cujit::compile_all(
      {{program, {.defines = {"VALUE=4321"}}}, {program, {.defines = {"VALUE=8765"}}}});
  if (binaries.at(0).ptx().find("4321") == std::string_view::npos ||
      binaries.at(1).ptx().find("8765") == std::string_view::npos) {
    std::puts("the PTX lacks its value");
    return 1;
  }
  if (waitpid(-1, nullptr, WNOHANG | __WALL) != 0) {
    std::puts("no worker is alive");
    return 1;
  }

  // An exception is still caught by its type when it comes out of a shared library.
  try {
    program.compile();
  } catch (const cujit::CompileError&) {
    return 0;
  }
  return 1;
}
