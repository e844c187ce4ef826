#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/digest.hpp"

namespace cujit::detail {

struct HeaderName {
  std::string spelling{};
  bool is_angled = false;

  /// Of `"a.h"` or `<a.h>`; empty for any other text.
  static std::optional<HeaderName> parse(std::string_view text);
};

/// An `#include` or a `__has_include` that spells its header out.
struct Reference {
  HeaderName header;
  bool is_probe = false;
  bool is_next = false;  ///< The `_next` form.
  /// From the keyword to the end of the header's name.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// For an `#include` that only directives precede, or a group of them: where the line after it,
  /// or after the `#endif` that encloses it, starts. Else 0.
  std::size_t prefix_end = 0;
};

struct Macro {
  std::string name{};
  bool is_function = false;
  std::vector<std::string> parameters{};  ///< "__VA_ARGS__" stands for "...".
  std::string body{};
};

/// A source file's text, and all that it says about other files, under every branch of its
/// conditionals.
struct SourceText {
  /// `text` is already decoded.
  static std::shared_ptr<const SourceText> read(std::string text);

  /// Whether the identifier occurs outside comments and strings.
  bool mentions(std::string_view identifier) const;

  std::string text;
  Digest digest;
  std::vector<Reference> references;
  std::vector<std::string> computed_includes;  ///< What follows each other `#include`.
  std::vector<std::string> conditions;         ///< Each macro, with its arguments, in an `#if`.
  std::vector<Macro> macros;
  bool uses_time = false;
  bool uses_file_name = false;
};

}  // namespace cujit::detail
