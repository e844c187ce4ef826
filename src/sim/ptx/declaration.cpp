#include "sim/ptx/declaration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "sim/ptx/expression.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim::ptx {
namespace {

std::uint64_t parse_alignment(Lexer& lexer) {
  const std::uint64_t alignment = parse_count(lexer, "an alignment", limits::alignment);
  if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
  return alignment;
}

/// Reads the directives between a state space and a name.
Variable parse_attributes(Lexer& lexer, Space space) {
  Variable variable;
  variable.space = space;
  std::optional<Type> type;
  while (lexer.peek().kind == Token::Kind::directive) {
    const std::string_view word = lexer.peek().text;
    if (lexer.accept_directive("align")) {
      variable.alignment = parse_alignment(lexer);
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.vector = static_cast<unsigned>(lexer.take().text[1] - '0');
    } else if (lexer.accept_directive("ptr")) {
      // These describe what is pointed at, which matters only to an optimiser.
      accept_space(lexer);
      if (lexer.accept_directive("align")) parse_alignment(lexer);
    } else if (lexer.accept_directive("attribute")) {
      lexer.expect("(");
      if (!lexer.accept_directive("managed")) lexer.fail_expecting("'.managed'");
      variable.managed = true;
      lexer.expect(")");
    } else {
      const bool is_handle = word == "texref" || word == "surfref" || word == "samplerref";
      if (type) lexer.fail_expecting("a name");
      type = is_handle ? Type::b64 : parse_type(word);
      if (!type) lexer.fail_expecting("a type");
      lexer.take();
    }
  }
  if (!type) lexer.fail_expecting("a type");
  if (type == Type::pred && space != Space::reg) lexer.fail("a predicate must be a register");
  variable.type = *type;
  variable.size = std::uint64_t{size_of(*type)} * variable.vector;
  variable.alignment = std::max(variable.alignment, variable.size);
  return variable;
}

/// Reads a name and its dimensions. Gives the bytes of an element at each level of the array.
std::vector<std::uint64_t> parse_declarator(Lexer& lexer, Variable& variable) {
  variable.line = lexer.peek().line;
  variable.name = lexer.expect(Token::Kind::word, "a name");
  if (lexer.accept("<")) {
    if (variable.space != Space::reg) lexer.fail("only registers can be declared as a range");
    variable.range = parse_count(lexer, "a register count", limits::registers_declared);
    lexer.expect(">");
  }
  std::vector<std::uint64_t> dimensions;
  while (lexer.accept("[")) {
    check_nesting(lexer, static_cast<unsigned>(dimensions.size()));
    if (variable.space == Space::reg) lexer.fail("a register cannot be an array");
    const Number length = dimensions.empty() && lexer.at("]") ? Number{} : parse_expression(lexer);
    if (!length.is_integer()) lexer.fail("an array's length must be an integer");
    dimensions.push_back(length.bits);
    lexer.expect("]");
  }
  std::vector<std::uint64_t> strides(dimensions.size());
  for (std::size_t level = dimensions.size(); level-- > 0;) {
    strides[level] = variable.size;
    if (variable.size == 0) lexer.fail("an inner array cannot be empty");
    if (dimensions[level] > limits::variable_bytes / variable.size) {
      lexer.fail(fmt::format("'{}' is larger than the limit of {} bytes", variable.name,
                             limits::variable_bytes));
    }
    variable.size *= dimensions[level];
  }
  if (variable.vector > 1) strides.push_back(size_of(variable.type));
  return strides;
}

class InitialiserParser {
 public:
  InitialiserParser(Lexer& lexer, Variable& variable, std::uint64_t& budget)
      : lexer_{lexer}, variable_{variable}, budget_{budget} {}

  /// Reads the value of the `size` bytes at `offset`. Gives the end of its last element.
  std::uint64_t value(std::span<const std::uint64_t> strides, std::uint64_t offset,
                      std::uint64_t size) {
    if (strides.empty()) {
      scalar(offset);
      return offset + size;
    }
    lexer_.expect("{");
    std::uint64_t end = offset;
    while (!lexer_.accept("}")) {
      if (end != offset) lexer_.expect(",");
      if (end - offset + strides[0] > size) {
        lexer_.fail(fmt::format("too many initialisers for '{}'", variable_.name));
      }
      value(strides.subspan(1), end, strides[0]);
      end += strides[0];
    }
    return end;
  }

 private:
  void scalar(std::uint64_t offset) {
    const unsigned size = size_of(variable_.type);
    if (lexer_.peek().kind == Token::Kind::word) return address(offset, 0);
    Number number = parse_expression(lexer_);
    if (lexer_.accept("(")) {
      const auto shift = static_cast<unsigned>(std::countr_zero(number.bits));
      if (shift == 64 || number.bits >> shift != 0xff) lexer_.fail("a mask must select one byte");
      if (size != 1) lexer_.fail("a mask initialises only a byte");
      const bool is_address = lexer_.peek().kind == Token::Kind::word;
      if (is_address) address(offset, shift);
      number.bits = is_address ? 0 : parse_expression(lexer_).bits >> shift & 0xffU;
      lexer_.expect(")");
    }
    const auto bits = number.as(variable_.type);
    if (!bits) lexer_.fail(fmt::format("this is no .{} value", name_of(variable_.type)));
    if (*bits == 0) return;

    const std::uint64_t growth = offset + size - variable_.initial.size();
    if (growth > budget_) {
      lexer_.fail(
          fmt::format("initialisers are past the limit of {} bytes", limits::initialised_bytes));
    }
    budget_ -= growth;
    variable_.initial.resize(offset + size);
    std::memcpy(&variable_.initial[offset], &*bits, std::min(size, 8U));
  }

  void address(std::uint64_t offset, unsigned shift) {
    std::string_view symbol = lexer_.take().text;
    if (symbol == "generic" && lexer_.accept("(")) {
      symbol = lexer_.expect(Token::Kind::word, "a variable");
      lexer_.expect(")");
    }
    variable_.relocations.push_back(
        {offset, std::min(size_of(variable_.type), 8U), shift, symbol, parse_offset(lexer_)});
  }

  Lexer& lexer_;
  Variable& variable_;
  std::uint64_t& budget_;
};

}  // namespace

std::optional<Space> accept_space(Lexer& lexer) {
  for (const Space space :
       {Space::reg, Space::param, Space::local, Space::shared, Space::global, Space::constant}) {
    if (lexer.accept_directive(name_of(space))) return space;
  }
  return std::nullopt;
}

void parse_variables(Lexer& lexer, Space space, Linkage linkage, std::vector<Variable>& variables,
                     std::uint64_t& initialiser_budget) {
  const Variable pattern = parse_attributes(lexer, space);
  do {
    Variable& variable = variables.emplace_back(pattern);
    variable.linkage = linkage;
    const std::vector<std::uint64_t> strides = parse_declarator(lexer, variable);
    if (!lexer.accept("=")) continue;
    if ((space != Space::global && space != Space::constant) || linkage == Linkage::external) {
      lexer.fail(fmt::format("'{}' cannot have an initialiser", variable.name));
    }
    const std::uint64_t end = InitialiserParser{lexer, variable, initialiser_budget}.value(
        strides, 0, variable.size == 0 ? limits::variable_bytes : variable.size);
    variable.size = std::max(variable.size, end);
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    const auto space = accept_space(lexer);
    if (space != Space::param && space != Space::reg) lexer.fail_expecting("'.param'");
    parse_declarator(lexer, parameters.emplace_back(parse_attributes(lexer, *space)));
  }
  return parameters;
}

}  // namespace cujit::sim::ptx
