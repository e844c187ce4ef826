// A module's variables are looked for in whatever PTX or CUBIN a program loads.

#include "compile/host/marks.hpp"
#include "core/code/variables/redirect.hpp"
#include "core/code/variables/uses.hpp"
#include "fuzz/fuzzer.hpp"

void fuzz(std::string_view input) {
  using namespace cujit::detail;
  for (const VariableUses::Variable& variable : VariableUses::of_cubin(input).variables)
    stable_name(variable.name);

  const VariableUses uses = VariableUses::of_ptx({input});
  for (const auto& [name, kernel] : uses.kernels) {
    for (const VariableUses::Use& use : kernel.uses) require(use.variable < uses.variables.size());
  }
  VariableAddresses addresses;
  for (const VariableUses::Variable& variable : uses.variables) {
    stable_name(variable.name);
    addresses.emplace(variable.name, 0x7f00'0000'0000 + 512 * addresses.size());
  }
  redirect_variables(input, addresses);
  reached_mark(input);
}
