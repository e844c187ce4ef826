#include "compile/standard_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "compile/per_process.hpp"
#include "compile/spelling.hpp"
#include "compile/standard/texts.hpp"

namespace cujit::detail {
namespace {

constexpr std::string_view host_headers =
    " any atomic barrier bit bitset cctype cerrno cfenv charconv chrono cinttypes clocale compare "
    "concepts condition_variable csetjmp csignal cstdarg ctime ctype.h cwchar deque errno.h "
    "exception execution expected filesystem format forward_list fstream functional future iomanip "
    "ios iosfwd iostream istream iterator latch list locale map mdspan memory memory_resource "
    "mutex numbers numeric optional ostream pthread.h queue random ranges ratio regex semaphore "
    "set shared_mutex signal.h source_location span sstream stack stdexcept streambuf string "
    "string_view system_error thread time.h typeindex typeinfo unistd.h unordered_map "
    "unordered_set valarray variant vector windows.h ";

std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

void append_each(std::string_view words, std::string_view pattern, std::string& text) {
  while (!(words = trim(words)).empty()) {
    const std::string_view word = take_until(words, " \n");
    for (const char c : pattern) text += c == '@' ? word : std::string_view{&c, 1};
    text += '\n';
  }
}

std::string expand(std::string_view source) {
  std::string text = "#pragma once\n";
  while (!source.empty()) {
    if (source.starts_with("@each ")) {
      const std::string_view words = take_until(source, ":").substr(6);
      append_each(words, take_until(source, "\n"), text);
    } else if (source.starts_with("@define ")) {
      const std::string_view rest = take_until(source, "\n").substr(8);
      text += fmt::format("#ifndef {}\n#define {}\n#endif\n",
                          rest.substr(0, rest.find_first_of(" (")), rest);
    } else {
      text.append(take_until(source, "\n")).append("\n");
    }
  }
  return text;
}

struct Expanded {
  std::mutex mutex;
  std::map<std::string_view, std::shared_ptr<const SourceText>> texts;
};

std::shared_ptr<const SourceText> text_of(const StandardText& header, bool as_c_header) {
  auto& expanded = per_process<Expanded>();
  const std::lock_guard lock{expanded.mutex};
  auto& text = expanded.texts[as_c_header ? header.c_name : header.name];
  if (text) return text;
  std::string source =
      as_c_header ? fmt::format("#include \"{}\"\n", header.name) : expand(header.source);
  // `assert` follows NDEBUG anew at each inclusion.
  if (header.name == "cassert" && !as_c_header) source.erase(0, source.find('\n'));
  return text = SourceText::read(std::move(source));
}

}  // namespace

std::shared_ptr<const SourceText> standard_header(std::string_view name) {
  for (const auto texts : {c_library_texts(), cpp_library_texts()}) {
    for (const StandardText& header : texts) {
      if (name == header.name || name == header.c_name) return text_of(header, name != header.name);
    }
  }
  return nullptr;
}

bool is_host_header(std::string_view name) {
  return host_headers.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

}  // namespace cujit::detail
