#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cujit::sim {

/// PTX that cannot be loaded. `what()` is the log: "name, line 12; error: ...".
class PtxError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    invalid,              ///< Malformed, or past a size or nesting limit.
    unsupported_version,  ///< A `.version` newer than this front end.
    link,                 ///< A symbol that is undefined, or defined twice.
  };

  PtxError(std::string_view source_name, std::uint32_t line, std::string_view message,
           Kind kind = Kind::invalid)
      : std::runtime_error{std::string{source_name} + ", line " + std::to_string(line) +
                           "; error: " + std::string{message}},
        line_{line},
        kind_{kind} {}

  [[nodiscard]] std::uint32_t line() const { return line_; }
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  std::uint32_t line_;
  Kind kind_;
};

}  // namespace cujit::sim
