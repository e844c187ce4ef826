#include "compile/signature.hpp"

#include <algorithm>

#include <cujit/error.hpp>

#include "compile/spelling.hpp"
#include "platform/library_file.hpp"

namespace cujit::detail {
namespace {

using Kind = TypeInfo::Kind;

struct BuiltinType {
  std::string_view name;
  Kind kind;
  std::uint32_t size;
};

constexpr Kind char_kind = std::is_signed_v<char> ? Kind::signed_integer : Kind::unsigned_integer;

// Device code takes the width of `long` and the sign of `char` from the host.
constexpr BuiltinType builtin_types[] = {
    {"void", Kind::nothing, 0},
    {"bool", Kind::boolean, 1},
    {"char", char_kind, 1},
    {"signed char", Kind::signed_integer, 1},
    {"unsigned char", Kind::unsigned_integer, 1},
    {"short", Kind::signed_integer, 2},
    {"unsigned short", Kind::unsigned_integer, 2},
    {"int", Kind::signed_integer, 4},
    {"unsigned int", Kind::unsigned_integer, 4},
    {"long", Kind::signed_integer, sizeof(long)},
    {"unsigned long", Kind::unsigned_integer, sizeof(long)},
    {"long long", Kind::signed_integer, 8},
    {"unsigned long long", Kind::unsigned_integer, 8},
    {"char8_t", Kind::unsigned_integer, 1},
    {"char16_t", Kind::unsigned_integer, 2},
    {"char32_t", Kind::unsigned_integer, 4},
    {"float", Kind::floating, 4},
    {"double", Kind::floating, 8},
};

TypeInfo describe_type(std::string_view name) {
  if (name.ends_with('*') || name.ends_with("* const")) return {Kind::pointer, 8, 8};
  for (const std::string_view qualifier : {"const ", "volatile "}) {
    if (name.starts_with(qualifier)) name.remove_prefix(qualifier.size());
  }
  for (const BuiltinType& type : builtin_types) {
    if (type.name == name) return {type.kind, type.size, type.size};
  }
  return {};
}

Parameter describe_parameter(std::string_view spelled) {
  Parameter parameter{.type_name = usual_spelling(spelled)};
  parameter.type = describe_type(parameter.type_name);
  if (parameter.type.kind == Kind::pointer) {
    const std::string_view name = parameter.type_name;
    const std::string_view pointee = name.substr(0, name.rfind('*'));
    parameter.pointee = describe_type(pointee);
    parameter.pointee_is_const = parameter.pointee.kind == Kind::pointer
                                     ? pointee.ends_with(" const")
                                     : pointee.starts_with("const ");
  }
  return parameter;
}

/// Without the return type of a template, or the namespace that NVRTC makes for internal linkage.
std::string written_name(std::string_view demangled) {
  if (demangled.starts_with("void ")) demangled.remove_prefix(5);
  if (const std::size_t scope = demangled.find("::");
      demangled.starts_with("_INTERNAL_") && scope != std::string_view::npos) {
    demangled.remove_prefix(scope + 2);
  }
  return usual_spelling(demangled);
}

/// The demangler writes 256u for a template argument that the source wrote as 256.
std::string comparable(std::string_view name) {
  name = trim(name);
  if (name.starts_with('&')) name.remove_prefix(1);
  std::string result;
  bool in_word = false;
  bool in_number = false;
  for (const char c : usual_spelling(name)) {
    in_number = is_word_character(c) && (in_word ? in_number : is_digit(c));
    in_word = is_word_character(c);
    if (!in_number || std::string_view{"uUlL"}.find(c) == std::string_view::npos) result += c;
  }
  return result;
}

std::string parameter_list(const KernelInfo& kernel) {
  std::string list;
  for (const Parameter& parameter : kernel.parameters) {
    list += (list.empty() ? "" : ", ") + parameter.type_name;
  }
  return list;
}

}  // namespace

bool has_signature(std::string_view lowered) {
  return split_call(platform::demangle(lowered)).has_arguments;
}

KernelInfo describe_symbol(std::string_view lowered) {
  KernelInfo kernel{.name = std::string{lowered}, .lowered_name = std::string{lowered}};
  const std::string demangled = platform::demangle(lowered);
  if (demangled.empty()) return kernel;
  const Call call = split_call(demangled);
  kernel.name = written_name(call.name);
  for (const std::string_view type : split_list(call.arguments)) {
    // An empty pack leaves an empty item.
    if (!type.empty()) kernel.parameters.push_back(describe_parameter(type));
  }
  return kernel;
}

std::string source_name(std::string_view lowered) { return describe_symbol(lowered).name; }

bool same_name(std::string_view a, std::string_view b) {
  return a == b || comparable(a) == comparable(b);
}

const KernelInfo* find_kernel(std::span<const KernelInfo> kernels, std::string_view name,
                              SourceLocation at) {
  const std::string spelled = comparable(name);
  const Call wanted = split_call(spelled);
  std::vector<const KernelInfo*> matches;
  for (const KernelInfo& kernel : kernels) {
    if (kernel.lowered_name == name) return &kernel;
    if (comparable(kernel.name) != wanted.name) continue;
    if (!wanted.has_arguments || comparable(parameter_list(kernel)) == wanted.arguments) {
      matches.push_back(&kernel);
    }
  }
  if (matches.size() <= 1) return matches.empty() ? nullptr : matches.front();

  std::string message = "the name \"" + std::string{name} + "\" is ambiguous; ask for one of:";
  for (const KernelInfo* kernel : matches) {
    message += "\n  " + kernel->name + '(' + parameter_list(*kernel) + ')';
  }
  throw ArgumentError{message, at};
}

}  // namespace cujit::detail
