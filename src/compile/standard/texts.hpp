#pragma once

#include <span>
#include <string_view>

namespace cujit::detail {

/// A header's source, in which two kinds of line stand for many:
///
///     @each a b c: using ::@;      the text after the colon, once for each word in place of the @
///     @define NAME value           a #define that gives way to an earlier one
///
/// The words of an `@each` may run over several lines.
struct StandardText {
  std::string_view name;
  std::string_view c_name;  ///< Its other name, such as "math.h"; or empty.
  std::string_view source;
};

/// Written out in full, so that they add next to nothing to a compile.
std::span<const StandardText> c_library_texts();

/// Mostly names taken from libcu++, so that `std::tuple` is `cuda::std::tuple`.
std::span<const StandardText> cpp_library_texts();

}  // namespace cujit::detail
