// Fails unless worker processes compile, since cujit would quietly do without them.
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include <cujit/compile_all.hpp>
#include <cujit/cujit.hpp>

namespace {

/// A worker is no child of ours, but has our id at the end of its command line.
bool has_worker() {
  const std::string ending = '\0' + std::to_string(getpid()) + '\0';
  for (const auto& process : std::filesystem::directory_iterator{"/proc"}) {
    std::string line;
    std::getline(std::ifstream{process.path() / "cmdline"}, line);
    if (line.starts_with("cujit-worker") && line.ends_with(ending)) return true;
  }
  return false;
}

}  // namespace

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
  if (!has_worker()) {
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
