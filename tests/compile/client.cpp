// Compiles a file in a process of its own, and prints what happened.
//
//   compile_client sync|async|abandon|abandon-many|interrupt FILE [KERNEL]

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <thread>

#include <cujit/config.hpp>
#include <cujit/program.hpp>

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  const cujit::Program program = cujit::Program::from_file(arguments.at(2));
  const cujit::CompileOptions options{.kernels = {arguments.begin() + 3, arguments.end()}};
  if (arguments[1].starts_with("abandon")) {
    const bool is_in_process = arguments[1] == "abandon-many";
    if (is_in_process) cujit::configure({.cache = false, .workers = 0});
    for (int i = 0; i < (is_in_process ? 200 : 1); ++i) program.compile_async(options);
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    return 0;
  }
  if (arguments[1] == "interrupt") {
    // Ends the process right after cujit's exit handler: NVRTC's own might trip over the signal.
    thread_local const std::shared_ptr<void> stop{nullptr, [](void*) { std::_Exit(0); }};
    cujit::Program{""}.compile_async().get();
    // NOLINTNEXTLINE(bugprone-signal-handler): not safe, but programs do it.
    std::signal(SIGALRM, [](int) { std::exit(0); });
    alarm(1);
  }
  const cujit::Binary binary =
      arguments[1] == "async" ? program.compile_async(options).get() : program.compile(options);

  std::ostringstream maps;
  maps << std::ifstream{"/proc/self/maps"}.rdbuf();
  std::cout << (binary.from_cache() ? "hit" : "miss");
  for (const std::string library : {"libnvrtc", "libcuda"}) {
    if (maps.str().find('/' + library + ".so") != std::string::npos) std::cout << ' ' << library;
  }
} catch (const cujit::Error& error) {
  std::cout << error.what();
  return 1;
}
