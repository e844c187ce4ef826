#include "compile/scan/source_text.hpp"

#include <algorithm>
#include <span>

#include "compile/scan/lexer.hpp"

namespace cujit::detail {
namespace {

using Kind = Token::Kind;
using Line = std::span<const Token>;

bool is_include(std::string_view word) { return word == "include" || word == "include_next"; }
bool is_probe(std::string_view word) {
  return word == "__has_include" || word == "__has_include_next";
}

/// Whether the word is the macro, or a part of it that `##` could complete. Of any two parts, one
/// has four letters.
bool may_become(std::string_view word, std::string_view macro) {
  return word.size() >= 4 && (macro.starts_with(word) || macro.ends_with(word));
}

/// How many tokens the identifier at the front and its arguments, if any, take up.
std::size_t call_size(Line tokens) {
  if (tokens.size() < 2 || tokens[1].text != "(") return 1;
  int depth = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].text == "(") ++depth;
    if (tokens[i].text == ")" && --depth == 0) return i + 1;
  }
  return tokens.size();
}

class DirectiveReader {
 public:
  explicit DirectiveReader(SourceText& source) : source_{source}, lexer_{source.text} {}

  void run() {
    bool starts_line = true;
    for (Token token = next(); token.kind != Kind::end; token = next()) {
      if (starts_line && token.text == "#") {
        read_directive();
        continue;
      }
      starts_line = token.kind == Kind::line_end;
      in_prefix_ = in_prefix_ && starts_line;
    }
  }

 private:
  Token next(bool header_name_may_follow = false) {
    Token token = lexer_.next(header_name_may_follow);
    if (const std::string& word = token.text; word.starts_with("__") || word.ends_with("__")) {
      source_.uses_time |= may_become(word, "__DATE__") || may_become(word, "__TIME__") ||
                           may_become(word, "__TIMESTAMP__");
      source_.uses_file_name |=
          word.find("FILE") != std::string::npos || may_become(word, "__FILE__");
    }
    return token;
  }

  bool header_name_may_follow() const {
    const std::size_t size = line_.size();
    return (size == 1 && is_include(line_[0].text)) ||
           (size > 2 && line_[0].text != "define" && is_probe(line_[size - 2].text));
  }

  void read_directive() {
    line_.clear();
    Token token = next();
    for (; token.kind != Kind::end && token.kind != Kind::line_end;
         token = next(header_name_may_follow())) {
      line_.push_back(std::move(token));
    }
    if (line_.empty()) return;

    const std::string& keyword = line_[0].text;
    const Line rest = Line{line_}.subspan(1);
    if (is_include(keyword) && !rest.empty() && !add_reference(line_[0], rest[0])) {
      source_.computed_includes.push_back(spell(rest));
    }
    if (keyword == "if" || keyword == "elif") read_condition(rest);
    if (keyword == "define" && !rest.empty()) read_macro(rest);

    if (keyword.starts_with("if")) ++depth_;
    if (keyword == "endif") --depth_;
    in_prefix_ = in_prefix_ && keyword != "line" && line_[0].kind == Kind::identifier;
    for (; in_prefix_ && depth_ == 0 && unclosed_ < source_.references.size(); ++unclosed_) {
      Reference& reference = source_.references[unclosed_];
      if (!reference.is_probe) reference.prefix_end = token.end;
    }
  }

  bool add_reference(const Token& keyword, const Token& operand) {
    auto header = HeaderName::parse(operand.text);
    if (!header) return false;
    source_.references.push_back({.header = std::move(*header),
                                  .is_probe = is_probe(keyword.text),
                                  .is_next = keyword.text.ends_with("_next"),
                                  .begin = keyword.begin,
                                  .end = operand.end});
    return true;
  }

  bool add_probe(Line tokens) {
    return tokens.size() >= 4 && is_probe(tokens[0].text) && tokens[1].text == "(" &&
           tokens[3].text == ")" && add_reference(tokens[0], tokens[2]);
  }

  void read_condition(Line tokens) {
    std::size_t recorded = 0;  // A call inside another is expanded with it.
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].kind != Kind::identifier) continue;
      const Line rest = tokens.subspan(i);
      if (rest[0].text == "defined") {
        i += std::max<std::size_t>(call_size(rest) - 1, 1);
      } else if (!add_probe(rest) && i >= recorded) {
        const Line call = rest.first(call_size(rest));
        source_.conditions.push_back(spell(call));
        recorded = i + call.size();
      }
    }
  }

  void read_macro(Line tokens) {
    Macro macro{.name = tokens[0].text};
    macro.is_function = tokens.size() > 1 && tokens[1].text == "(" && !tokens[1].follows_space;
    const std::size_t head = macro.is_function ? call_size(tokens) : 1;
    for (std::size_t i = 2; i < head; ++i) {
      if (tokens[i].kind == Kind::identifier) macro.parameters.push_back(tokens[i].text);
      const std::string& before = tokens[i - 1].text;
      if (tokens[i].text == "." && (before == "(" || before == ",")) {
        macro.parameters.emplace_back("__VA_ARGS__");
      }
    }
    macro.body = spell(tokens.subspan(head));
    source_.macros.push_back(std::move(macro));
  }

  SourceText& source_;
  Lexer lexer_;
  std::vector<Token> line_;
  int depth_ = 0;
  bool in_prefix_ = true;
  std::size_t unclosed_ = 0;  // The first reference whose conditional is still open.
};

}  // namespace

std::optional<HeaderName> HeaderName::parse(std::string_view text) {
  const bool is_angled = text.starts_with('<') && text.ends_with('>');
  const bool is_quoted = text.starts_with('"') && text.ends_with('"');
  if (text.size() < 3 || !(is_angled || is_quoted)) return std::nullopt;
  return HeaderName{std::string{text.substr(1, text.size() - 2)}, is_angled};
}

std::shared_ptr<const SourceText> SourceText::read(std::string text) {
  auto source = std::make_shared<SourceText>();
  source->text = std::move(text);
  source->digest = digest_of_bytes(source->text);
  DirectiveReader{*source}.run();
  return source;
}

bool SourceText::mentions(std::string_view identifier) const {
  if (text.find(identifier) == std::string::npos) return false;
  Lexer lexer{text};
  for (Token token = lexer.next(); token.kind != Kind::end; token = lexer.next()) {
    if (token.text == identifier) return true;
  }
  return false;
}

}  // namespace cujit::detail
