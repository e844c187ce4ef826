#pragma once

#include <cstdint>
#include <string_view>

#include "sim/ptx/lexer.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ptx {

/// Fails if `depth` is past the nesting limit.
void check_nesting(const Lexer& lexer, unsigned depth);

/// Reads one literal.
Number parse_literal(Lexer& lexer);
/// Reads an integer literal of at most `most`. `what` describes it in errors.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t most);
/// Reads and evaluates a constant expression, with C's operators.
Number parse_expression(Lexer& lexer);
/// Reads the `+ 8` or `- 8` that may follow a name; 0 if there is none.
std::uint64_t parse_offset(Lexer& lexer);

}  // namespace cujit::sim::ptx
