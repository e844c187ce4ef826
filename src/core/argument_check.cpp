#include "core/argument_check.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include <fmt/format.h>

#include <cujit/error.hpp>

namespace cujit::detail {
namespace {

using enum TypeInfo::Kind;

static_assert(std::endian::native == std::endian::little, "see Argument::word");

bool is_integer(const TypeInfo& type) {
  const bool by_kind =
      type.kind == boolean || type.kind == signed_integer || type.kind == unsigned_integer;
  return by_kind && type.size <= 8;
}

/// Whether an integer of any width can be passed for it.
bool takes_integers(const TypeInfo& type) {
  const bool could_be_one = type.kind == bits || type.kind == unknown;
  return is_integer(type) || (could_be_one && type.size <= 8 && std::has_single_bit(type.size));
}

std::string describe(const TypeInfo& type) {
  constexpr const char* integers[]{"char", "short", "int", "long long", "__int128"};
  const auto integer = [&] { return integers[std::min(std::countr_zero(type.size), 4)]; };
  switch (type.kind) {
    case boolean: return "bool";
    case signed_integer: return type.size == 1 ? "signed char" : integer();
    case unsigned_integer: return fmt::format("unsigned {}", integer());
    case floating:
      return type.size == 4 ? "float" : type.size == 8 ? "double" : "a wider or narrower float";
    case pointer: return "a pointer";
    case aggregate:
      return fmt::format("a struct of {} bytes aligned to {}", type.size, type.alignment);
    default: return fmt::format("{} bytes", type.size);
  }
}

std::string describe(const ArgumentType& argument) {
  if (argument.type.kind != pointer) return describe(argument.type);
  if (argument.pointee.kind == unknown) return "nullptr";
  const char* constness = argument.pointee_is_const ? "const " : "";
  if (argument.pointee.kind == aggregate || argument.pointee.kind == pointer) {
    return fmt::format("{}memory whose element is {}", constness, describe(argument.pointee));
  }
  return fmt::format("{}{}*", constness, describe(argument.pointee));
}

std::string describe(const Parameter& parameter) {
  const TypeInfo& inner = parameter.type.kind == pointer ? parameter.pointee : parameter.type;
  if (parameter.type_name.empty()) return describe(parameter.type);
  if (inner.kind != aggregate || inner.size == 0) return parameter.type_name;
  return fmt::format("{} ({})", parameter.type_name, describe(inner));
}

/// Whether a value of type `given` has the layout of `wanted`, as far as that is known.
bool is_same_layout(const TypeInfo& given, const TypeInfo& wanted) {
  const bool kinds_agree = given.kind == unknown || wanted.kind == unknown ||
                           given.kind == wanted.kind ||
                           (wanted.kind == bits && (given.kind == pointer || is_integer(given)));
  const bool alignments_agree = given.kind != aggregate || wanted.kind != aggregate ||
                                wanted.alignment == 0 || given.alignment == wanted.alignment;
  return kinds_agree && alignments_agree && (wanted.size == 0 || given.size == wanted.size);
}

bool suits(const ArgumentType& argument, const Parameter& parameter) {
  if (is_integer(argument.type) && takes_integers(parameter.type)) return true;
  if (!is_same_layout(argument.type, parameter.type)) return false;
  if (parameter.type.kind != pointer || argument.pointee.kind == unknown) return true;

  const TypeInfo& pointee = parameter.pointee;
  const bool says_nothing = pointee == TypeInfo{} && !parameter.type_name.ends_with('*');
  if (argument.pointee_is_const && !parameter.pointee_is_const && !says_nothing) return false;
  return pointee.kind == nothing || is_same_layout(argument.pointee, pointee);
}

struct Bounds {
  std::int64_t least;
  std::uint64_t most;
};

/// A type whose sign is not known takes the values of both.
Bounds bounds_of(const TypeInfo& type) {
  if (type.kind == boolean) return {0, 1};
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - 8 * type.size);
  return {type.kind == unsigned_integer ? 0 : -static_cast<std::int64_t>(all / 2) - 1,
          type.kind == signed_integer ? all / 2 : all};
}

}  // namespace

std::string signature_of(const KernelInfo& kernel) {
  std::string text = kernel.name + '(';
  for (const Parameter& parameter : kernel.parameters) {
    if (&parameter != kernel.parameters.data()) text += ", ";
    text += parameter.type_name.empty() ? describe(parameter.type) : parameter.type_name;
  }
  return text + ')';
}

Binding::Binding(const KernelInfo& kernel, const ArgumentList& arguments, SourceLocation at)
    : identity_{arguments.types_are_static ? arguments.types : nullptr},
      types_{arguments.types, arguments.types + arguments.count} {
  const std::size_t count = kernel.parameters.size();
  if (arguments.count != count) {
    throw ArgumentError{
        fmt::format("{}: the kernel takes {} argument{}, but was given {}", signature_of(kernel),
                    count, count == 1 ? "" : "s", arguments.count),
        at};
  }

  for (std::size_t i = 0; i < count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    if (!suits(types_[i], parameter)) {
      throw ArgumentError{
          fmt::format("{}: argument {} is {}, but the kernel takes {}", signature_of(kernel), i + 1,
                      describe(types_[i]), describe(parameter)),
          at};
    }
    if (!is_integer(types_[i].type) || !takes_integers(parameter.type)) continue;

    const Bounds given = bounds_of(types_[i].type);
    const Bounds wanted = bounds_of(parameter.type);
    if (given.least >= wanted.least && given.most <= wanted.most) continue;
    const auto least = static_cast<std::uint64_t>(std::max(given.least, wanted.least));
    ranges_.push_back({i, least, std::min(given.most, wanted.most) - least});
  }
}

bool Binding::has_types_of(const ArgumentList& arguments) const noexcept {
  return std::ranges::equal(types_, std::span{arguments.types, arguments.count});
}

void Binding::throw_out_of_range(const KernelInfo& kernel, std::size_t index, std::uint64_t word,
                                 SourceLocation at) const {
  const std::string value = types_[index].type.kind == signed_integer
                                ? std::to_string(static_cast<std::int64_t>(word))
                                : std::to_string(word);
  throw ArgumentError{
      fmt::format("{}: argument {} is {}, which does not fit in the kernel's {}",
                  signature_of(kernel), index + 1, value, describe(kernel.parameters[index])),
      at};
}

}  // namespace cujit::detail
