// Any bytes are either refused as text or scanned for includes. A form feed starts another header.

#include <cujit/program.hpp>

#include "compile/flags.hpp"
#include "compile/program_data.hpp"
#include "compile/scan/include_graph.hpp"
#include "fuzz/fuzzer.hpp"

void fuzz(std::string_view input) try {
  using namespace cujit::detail;
  // A scan reads the files that it is told to, so no path may lead out of the empty folder below.
  if (input.find('/') != std::string_view::npos &&
      input.find("include") != std::string_view::npos) {
    SourceText::read(std::string{input});
    return;
  }

  const auto next_part = [&] {
    const std::string_view part = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(input.size(), part.size() + 1));
    return part;
  };
  cujit::Program program{next_part(), "/no such folder/main.cu"};
  for (const char* name : {"a.h", "b.h", "cmath"}) {
    if (!input.empty()) program.add_header(name, next_part());
  }

  const Flags flags{{}, {}, {}};
  const auto scan = [&] { return scan_includes(*program.data(), flags, {}, Depth::users_files); };
  require(scan().digest() == scan().digest());
} catch (const cujit::ArgumentError&) {
  return;
}
