#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/ptx/lexer.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ptx {

/// Takes the next token if it names a state space.
std::optional<Space> accept_space(Lexer& lexer);

/// Reads what follows the state space of a declaration, up to and with its ';', and appends the
/// variables. Their initialisers are counted off `initialiser_budget`.
void parse_variables(Lexer& lexer, Space space, Linkage linkage, std::vector<Variable>& variables,
                     std::uint64_t& initialiser_budget);

/// Reads `(.param .b32 a, ...)`, if it is there.
std::vector<Variable> parse_parameters(Lexer& lexer);

}  // namespace cujit::sim::ptx
