// What NVRTC gives back may be any text: its log, its PTX, and the lowered names in that.

#include <algorithm>

#include <cujit/compile_error.hpp>

#include "compile/signature.hpp"
#include "fuzz/fuzzer.hpp"

void fuzz(std::string_view input) {
  const auto lines = static_cast<std::size_t>(std::ranges::count(input, '\n')) + 1;
  require(cujit::parse_diagnostics(input).size() <= lines);
  cujit::detail::describe_ptx(input);
  require(cujit::detail::describe_symbol(input).lowered_name == input);
}
