#include <cujit/tune/variant.hpp>

#include <fmt/format.h>

#include <cujit/error.hpp>

namespace cujit {

const TuneValue& Variant::find(std::string_view name, SourceLocation at) const {
  for (const auto& [axis, value] : values_) {
    if (axis == name) return value;
  }
  throw ArgumentError{fmt::format("the variant {} has no axis named \"{}\"", to_string(), name),
                      at};
}

std::int64_t Variant::number(std::string_view name, SourceLocation at) const {
  const TuneValue& value = find(name, at);
  if (!value.number) {
    throw ArgumentError{
        fmt::format("{0} is the text \"{1}\", not an integer; read it with text(\"{0}\")", name,
                    value.text),
        at};
  }
  return *value.number;
}

const std::string& Variant::text(std::string_view name, SourceLocation at) const {
  return find(name, at).text;
}

const Dim3& Variant::block(SourceLocation at) const {
  if (!block_) throw ArgumentError{"the variant has no block; list some in .blocks", at};
  return *block_;
}

std::string Variant::to_string() const {
  std::string text;
  for (const auto& [axis, value] : values_) text += fmt::format(" {}={}", axis, value.text);
  if (block_) {
    text += fmt::format(" block={}", block_->x);
    if (block_->y != 1 || block_->z != 1) text += fmt::format("x{}", block_->y);
    if (block_->z != 1) text += fmt::format("x{}", block_->z);
  }
  return text.empty() ? "(no axes)" : text.substr(1);
}

}  // namespace cujit
