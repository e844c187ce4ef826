#include "sim/ir/lower/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/implied_modifiers.hpp"
#include "sim/ir/lower/vocabulary.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim::ir {
namespace {

using Kind = ptx::Operand::Kind;

std::string_view first_word(std::string_view text) { return text.substr(0, text.find('.')); }

}  // namespace

Decoder::Decoder(FunctionBuilder& function, const ptx::Operation& operation)
    : function_{function}, operation_{operation} {
  std::string_view rest = operation.mnemonic;
  for (std::size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
    if (modifiers_.size() == ptx::limits::operands) malformed("too many modifiers");
    rest.remove_prefix(dot + 1);
    modifiers_.push_back(first_word(rest));
  }
  add_implied_modifiers(function.module(), opcode(), modifiers_);
}

std::string_view Decoder::opcode() const { return first_word(operation_.mnemonic); }
unsigned Decoder::target() const { return function_.module().target; }

bool Decoder::accept(std::string_view modifier) { return accept_one_of({modifier}).has_value(); }

std::optional<unsigned> Decoder::accept_one_of(std::span<const std::string_view> choices) {
  const auto found =
      std::find_first_of(modifiers_.begin(), modifiers_.end(), choices.begin(), choices.end());
  if (found == modifiers_.end()) return std::nullopt;
  const auto choice = std::find(choices.begin(), choices.end(), *found);
  modifiers_.erase(found);
  return static_cast<unsigned>(choice - choices.begin());
}

unsigned Decoder::require_one_of(std::initializer_list<std::string_view> choices) {
  if (const auto choice = accept_one_of(choices)) return *choice;
  std::string message = "expected one of";
  for (const std::string_view choice : choices) message.append(" .").append(choice);
  malformed(message);
}

std::optional<Type> Decoder::accept_type() {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    if (const auto type = parse_type(*modifier)) {
      modifiers_.erase(modifier);
      return type;
    }
  }
  return std::nullopt;
}

Type Decoder::type() {
  if (const auto type = accept_type()) return *type;
  const auto is_exotic_type = [](std::string_view modifier) {
    return modifier.find_first_of("0123456789") != std::string_view::npos &&
           std::string_view{"besu"}.find(modifier[0]) != std::string_view::npos;
  };
  if (std::ranges::any_of(modifiers_, is_exotic_type)) unsupported();
  malformed("a type is missing");
}

Type Decoder::type_among(std::initializer_list<Type> allowed) {
  const Type found = type();
  if (std::ranges::find(allowed, found) == allowed.end()) reject(found);
  return found;
}

void Decoder::reject(Type type) const {
  malformed(fmt::format("unexpected type .{}", name_of(type)));
}

std::size_t Decoder::operand_count() const { return operation_.operands.size(); }

const ptx::Operand& Decoder::peek(std::size_t index) const {
  if (index >= operand_count()) malformed("too few operands");
  return operation_.operands[index];
}

const ptx::Operand& Decoder::operand(std::size_t index) {
  operands_read_ = std::max(operands_read_, index + 1);
  return peek(index);
}

std::size_t Decoder::vector_size(std::size_t index) const {
  return peek(index).kind == Kind::vector ? peek(index).elements.size() : 0;
}

bool Decoder::is_pair(std::size_t index) const { return peek(index).kind == Kind::pair; }

std::optional<std::int64_t> Decoder::literal(std::size_t index) {
  const ptx::Operand& literal = operand(index);
  if (literal.kind != Kind::number || !literal.number.is_integer()) return std::nullopt;
  return static_cast<std::int64_t>(literal.number.bits);
}

Value Decoder::source(std::size_t index, Type type) {
  return function_.source(elements(index, 1).front(), type);
}

Value Decoder::destination(std::size_t index, Type type) {
  return function_.destination(
      is_pair(index) ? operand(index).elements[0] : elements(index, 1).front(), type);
}

Value Decoder::second_destination(std::size_t index) {
  return is_pair(index) ? function_.destination(operand(index).elements[1], Type::pred)
                        : function_.temporary(Type::pred);
}

/// The `count` operands between braces, or the one operand that has none.
std::span<const ptx::Operand> Decoder::elements(std::size_t index, std::size_t count) {
  const ptx::Operand& whole = operand(index);
  if (whole.kind == Kind::name || (whole.kind != Kind::vector && count == 1)) return {&whole, 1};
  if (vector_size(index) != count) {
    malformed(
        fmt::format("operand {} must have {} element{}", index + 1, count, count == 1 ? "" : "s"));
  }
  return whole.elements;
}

Values Decoder::sources(std::size_t index, Type type, std::size_t count) {
  // The halves of a 128-bit constant.
  if (const auto low = type == Type::b64 && count == 2 ? literal(index) : std::nullopt) {
    const bool is_negative = *low < 0 && peek(index).number.kind == ptx::Number::Kind::s64;
    return {source(index, type), Value::constant(is_negative ? ~std::uint64_t{0} : 0, type)};
  }
  const std::span parts = elements(index, count);
  Values values;
  values.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    values.push_back(parts.size() == count ? function_.source(parts[i], type)
                                           : function_.source(parts[0], type, i));
  }
  return values;
}

Values Decoder::destinations(std::size_t index, Type type, std::size_t count) {
  const std::span parts = elements(index, count);
  Values values;
  values.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    values.push_back(parts.size() == count ? function_.destination(parts[i], type)
                                           : function_.destination(parts[0], type, i));
  }
  return values;
}

Value Decoder::temporary(Type type) { return function_.temporary(type); }

Instruction& Decoder::emit(const Operation& operation, const Values& results,
                           const Values& sources) {
  return function_.emit(operation, results, sources);
}

void Decoder::emit_as_written(const Operation& operation, const std::vector<Type>& types) {
  const Value result = destination(0, types[0]);
  Values read;
  for (std::size_t i = 1; i < types.size(); ++i) read.push_back(source(i, types[i]));
  emit(operation, {result}, read);
}

void Decoder::emit_uniform(const Operation& operation, unsigned sources) {
  emit_as_written(operation, std::vector<Type>(sources + 1, operation.type));
}

Value Decoder::compute(const Operation& operation, Type result, const Values& sources) {
  return function_.compute(operation, result, sources);
}

void Decoder::unsupported(std::string_view reason) const {
  for (const std::string_view modifier : modifiers_) {
    if (!is_known_modifier(modifier)) malformed(fmt::format("no such modifier: .{}", modifier));
  }
  function_.unsupported(reason);
}

void Decoder::malformed(std::string_view reason) const { function_.malformed(reason); }

void Decoder::finish() const {
  if (!modifiers_.empty()) unsupported(fmt::format("with .{}", modifiers_.front()));
  if (operands_read_ < operand_count()) malformed("too many operands");
}

}  // namespace cujit::sim::ir
