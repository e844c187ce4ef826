// A saved binary may hold any text for a type's name, and any bytes for its layout.

#include "compile/spelled_type.hpp"
#include "fuzz/fuzzer.hpp"

namespace {

using namespace cujit::detail;

void use(const TypeGraph& graph) {
  for (const TypePart& root : graph.roots) {
    static_cast<void>(graph.spell(root));
    static_cast<void>(graph.is_block(root));
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const cujit::Parameter parameters[]{describe_parameter(input)};
  name_tells_all(parameters[0]);
  use(types_spelled_in(parameters));

  if (const auto graph = from_layout(input)) {
    use(*graph);
    require(from_layout(to_layout(*graph)).has_value());
  }
}
