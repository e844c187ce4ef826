#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// What the report, the trace and messages have in common.
namespace cujit::sim {

/// The file is whole, or as it was. A pipe or a terminal is simply written to.
/// Throws std::system_error.
void write_atomically(const std::string& path, std::string_view text);
/// Throws what `write_atomically` would, and changes nothing.
void check_writable(const std::string& path);

/// A kernel's or a variable's name as its source spells it.
std::string readable_name(std::string_view symbol);
enum class TemplateArguments : std::uint8_t { dropped, kept };
/// A function's name with its scopes, but no result or parameters: "ns::scale".
std::string plain_name(std::string_view symbol,
                       TemplateArguments arguments = TemplateArguments::dropped);
/// Such as "1.5 GiB".
std::string readable_size(std::uint64_t bytes);
/// A JSON string, in quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

}  // namespace cujit::sim
