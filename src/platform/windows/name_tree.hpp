#pragma once

#include <exception>
#include <string>
#include <vector>

/// A mangled name once it has been read.
namespace cujit::platform {

/// Thrown for a name that is malformed, unsupported or beyond a limit.
struct UnreadableName : std::exception {};

inline constexpr int deepest_name = 256;

struct NameNode {
  enum class Kind {
    text,       ///< `text`, then each part.
    list,       ///< The parts, between commas.
    pack,       ///< A list of which an expansion takes one part at a time.
    parameter,  ///< The template argument that is its part.
    expansion,  ///< Its part, once for each element of the pack in it.
    qualified,  ///< Its part with `text`, such as " const".
    pointer,    ///< `text` is "*", "&" or "&&". A second part is a member's class.
    array,      ///< Of its first part; the second is the size.
    function,   ///< Returns its first part; the second is the list of parameters.
  };

  Kind kind;
  std::string text;
  std::vector<const NameNode*> parts;
};

/// As GNU's demangler writes it, but for some spaces.
std::string to_text(const NameNode& node);

}  // namespace cujit::platform
