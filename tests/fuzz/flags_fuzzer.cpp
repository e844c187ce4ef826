// Each line is a flag, as for NVRTC or nvcc. Together they are either understood or refused.

#include <cujit/error.hpp>

#include "compile/flags.hpp"
#include "fuzz/fuzzer.hpp"

void fuzz(std::string_view input) try {
  cujit::CompileOptions options;
  while (!input.empty()) {
    const std::size_t size = options.flags.emplace_back(input.substr(0, input.find('\n'))).size();
    input.remove_prefix(std::min(input.size(), size + 1));
  }
  const cujit::detail::Flags flags{options, {}, {}};
  for (const std::string& flag : flags.others) require(flag.find('\0') == std::string::npos);
  cujit::detail::define_lines(flags.defines);
} catch (const cujit::ArgumentError&) {
  return;
}
