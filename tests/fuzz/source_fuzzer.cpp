// Any bytes are either refused as text, or scanned for includes, kernels and host code. A form feed
// starts another header.

#include <algorithm>

#include <cujit/program.hpp>

#include "compile/flags.hpp"
#include "compile/host/host_code.hpp"
#include "compile/program_data.hpp"
#include "compile/scan/include_graph.hpp"
#include "compile/signature_guess.hpp"
#include "fuzz/fuzzer.hpp"

namespace {

using namespace cujit::detail;

/// A scan reads the files that it is told to, so no path may lead out of the empty folder.
bool may_name_a_path(const SourceText& source) {
  std::string words;
  for (const Reference& reference : source.references) words += reference.header.spelling;
  for (const ComputedInclude& include : source.computed_includes) words += include.operand;
  for (const Condition& condition : source.conditions) words += condition.text;
  for (const Macro& macro : source.macros) words += macro.body;
  return words.find('/') != std::string::npos;
}

/// Whatever is set aside, every other word keeps its line and its column.
void set_host_code_aside(const IncludeGraph& graph) {
  HostCode code{graph};
  code.set_aside_plain(true);
  for (int line = 1; line <= 16; ++line) {
    const cujit::Diagnostic errors[]{{.file = graph[IncludeGraph::program].path,
                                      .line = line,
                                      .message = R"(identifier "FILE" is undefined)"}};
    code.set_aside(errors);
    code.explain(errors);
  }
  code.prelude();
  code.kernels();
  for (const auto& [index, edited] : code.texts()) {
    const auto is_break = [](char letter) { return letter == '\n'; };
    require(std::ranges::equal(edited, graph[index].source->text, {}, is_break, is_break));
  }
}

}  // namespace

void fuzz(std::string_view input) try {
  const auto next_part = [&] {
    const std::string_view part = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(input.size(), part.size() + 1));
    return part;
  };
  cujit::Program program{next_part(), "/no such folder/main.cu"};
  for (const char* name : {"a.h", "b.h", "cmath"}) {
    if (!input.empty()) program.add_header(name, next_part());
  }
  if (may_name_a_path(*data_of(program)->source)) return;
  for (const auto& [name, header] : data_of(program)->headers) {
    if (may_name_a_path(*header)) return;
  }

  const Flags flags{{}, {}, {}};
  const auto scan = [&] { return scan_includes(*data_of(program), flags, {}, Depth::users_files); };
  const IncludeGraph graph = scan();
  require(graph.digest() == scan().digest());
  guess_symbols(graph);
  set_host_code_aside(graph);
} catch (const cujit::ArgumentError&) {
  return;
}
