// Compiles the file that CLIENT_FILE names in a process of its own, and prints what happened.
//
//   windows_client sync|async

#include <cstdio>

#include <cujit/program.hpp>

#include "platform/environment.hpp"
#include "platform/toolkit_names.hpp"
#include "platform/windows/system.hpp"

int main(int, char** argv) try {
  using namespace cujit;
  const Program program = Program::from_file(platform::environment("CLIENT_FILE").value_or(""));
  const bool is_async = std::string_view{argv[1]} == "async";
  const Binary binary = is_async ? program.compile_async().get() : program.compile();
  std::fputs(binary.from_cache() ? "hit" : "miss", stdout);
  for (const char* name : platform::nvrtc_names) {
    if (GetModuleHandleA(name) != nullptr) std::fputs(" nvrtc", stdout);
  }
} catch (const cujit::Error& error) {
  std::fputs(error.what(), stdout);
  return 1;
}
