#include <cujit/error.hpp>

namespace cujit {
namespace {

std::string with_location(const std::string& message, SourceLocation at) {
  if (at.file == nullptr) return message;
  return message + "\n  at " + at.file + ':' + std::to_string(at.line);
}

}  // namespace

Error::Error(const std::string& message, SourceLocation at)
    : std::runtime_error{with_location(message, at)}, where_{at} {}

}  // namespace cujit
