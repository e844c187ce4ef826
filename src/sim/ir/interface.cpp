#include "sim/ir/interface.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "sim/ir/toolkit_files.hpp"

namespace cujit::sim {

std::string demangle(const std::string& name) {
  // A plain name such as "f" would otherwise be read as a type.
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text{
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  return text ? text.get() : name;
}

std::string CodeLocation::to_string() const {
  if (source.empty()) return fmt::format("PTX line {}", ptx_line);
  std::string text;
  bool is_within_toolkit = false;
  for (const SourceLine& line : source) {
    const auto header = name_in_toolkit(line.file);
    if (std::exchange(is_within_toolkit, header.has_value()) && header) continue;
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", from ",
                        header ? fmt::format("<{}>", *header) : line.file, line.line);
  }
  return text;
}

}  // namespace cujit::sim
