#include "compile/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include <cujit/error.hpp>

namespace cujit::detail {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  std::size_t width;
  bool big_endian;
};

// UTF-32's little-endian mark starts with UTF-16's, so it comes first.
constexpr Encoding wide_encodings[] = {{"\xFF\xFE\0\0"sv, 4, false},
                                       {"\0\0\xFE\xFF"sv, 4, true},
                                       {"\xFF\xFE"sv, 2, false},
                                       {"\xFE\xFF"sv, 2, true}};
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

void append_utf8(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
  for (unsigned i = trailing; i-- > 0;) {
    text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
  }
}

/// False if the bytes break the encoding; `text` then holds what came before.
bool to_utf8(std::string_view bytes, const Encoding& encoding, std::string& text) {
  const auto take_unit = [&] {
    std::uint32_t unit = 0;
    for (std::size_t i = 0; i < encoding.width; ++i) {
      const char byte = bytes[encoding.big_endian ? i : encoding.width - 1 - i];
      unit = unit << 8U | static_cast<unsigned char>(byte);
    }
    bytes.remove_prefix(encoding.width);
    return unit;
  };
  while (bytes.size() >= encoding.width) {
    std::uint32_t code = take_unit();
    if (code >= 0xD800 && code <= 0xDFFF) {
      if (code >= 0xDC00 || encoding.width != 2 || bytes.size() < 2) return false;
      const std::uint32_t low = take_unit();
      if (low < 0xDC00 || low > 0xDFFF) return false;
      code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
    }
    if (code > 0x10FFFF) return false;
    append_utf8(text, code);
  }
  return bytes.empty();
}

void end_lines_in_lf(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
      continue;
    }
    // A file converted to CRLF twice has CR CR LF, which is still one line's end.
    const std::size_t after = std::min(text.find_first_not_of('\r', i), text.size());
    if (after == text.size() || text[after] != '\n') {
      for (std::size_t cr = i; cr < after; ++cr) text[kept++] = '\n';
    }
    i = after - 1;
  }
  text.resize(kept);
}

std::ptrdiff_t last_line(std::string_view text) {
  return std::count(text.begin(), text.end(), '\n') + 1;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name, SourceLocation at) {
  const auto* wide = std::find_if(std::begin(wide_encodings), std::end(wide_encodings),
                                  [&](const Encoding& e) { return bytes.starts_with(e.mark); });
  std::string text;
  if (wide == std::end(wide_encodings)) {
    text = bytes;
  } else if (!to_utf8(bytes, *wide, text)) {
    throw ArgumentError{fmt::format("{}({}): the text is not valid UTF-{}; save it as UTF-8", name,
                                    last_line(text), 8 * wide->width),
                        at};
  }
  std::size_t marks = 0;
  while (std::string_view{text}.substr(marks).starts_with(utf8_mark)) marks += utf8_mark.size();
  text.erase(0, marks);
  if (text.ends_with('\x1A')) text.pop_back();  // DOS's end-of-file mark.
  end_lines_in_lf(text);

  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    throw ArgumentError{
        fmt::format("{}({}): the text holds a NUL byte, at which the compiler would silently stop. "
                    "If it is UTF-16, save it with a BOM or as UTF-8",
                    name, last_line(std::string_view{text}.substr(0, nul))),
        at};
  }
  return text;
}

}  // namespace cujit::detail
