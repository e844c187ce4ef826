#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "sim/ptx/declaration.hpp"
#include "sim/ptx/error.hpp"
#include "sim/ptx/expression.hpp"
#include "sim/ptx/lexer.hpp"
#include "sim/ptx/limits.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ptx {
namespace {

using Kind = Token::Kind;

/// Undoes the escapes of a `.file` name: octal bytes, and a backslash before any other character.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
      continue;
    }
    const std::string_view digits = text.substr(++i, 3);
    unsigned char byte = 0;
    const char* const end = digits.data() + digits.size();
    const bool is_octal =
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 8).ptr == end;
    plain += is_octal ? static_cast<char>(byte) : text[i];
    if (is_octal) i += digits.size() - 1;
  }
  return plain;
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view name) : lexer_{text, name} { module_.name = name; }

  Module run() && {
    version();
    if (!lexer_.accept_directive("target")) lexer_.fail_expecting("'.target'");
    target();
    while (lexer_.peek().kind != Kind::end) top_level();
    return std::move(module_);
  }

 private:
  std::uint32_t count(std::string_view what) {
    return static_cast<std::uint32_t>(
        parse_count(lexer_, what, std::numeric_limits<std::uint32_t>::max()));
  }
  std::string_view name() { return lexer_.expect(Kind::word, "a name"); }

  void version() {
    if (!lexer_.accept_directive("version")) lexer_.fail_expecting("'.version'");
    const Token token = lexer_.peek();
    const char* const end = token.text.data() + token.text.size();
    std::uint16_t major = 0;
    std::uint16_t minor = 0;
    const char* const dot =
        std::from_chars(token.text.data(), token.text.data() + token.text.size(), major).ptr;
    if (major == 0 || end - dot < 2 || *dot != '.' ||
        std::from_chars(dot + 1, end, minor).ptr != end) {
      lexer_.fail_expecting("a version such as 8.0");
    }
    module_.version = major * 10U + minor;
    if (module_.version > limits::newest_version) {
      throw PtxError{module_.name, token.line,
                     fmt::format("unsupported .version {}; the newest known is {}.x", token.text,
                                 limits::newest_version / 10),
                     PtxError::Kind::unsupported_version};
    }
    lexer_.take();
  }

  void target() {
    do {
      const std::string_view word = lexer_.peek().text;
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        const char* const end = word.data() + word.size();
        const char* const digits = word.data() + word.find('_') + 1;
        const std::string_view suffix{std::from_chars(digits, end, module_.target).ptr, end};
        if (!suffix.empty() && suffix != "a" && suffix != "f") lexer_.fail_expecting("a target");
        module_.target_suffix = suffix.empty() ? '\0' : suffix[0];
      } else if (word != "debug" && !word.starts_with("texmode_")) {
        lexer_.fail_expecting("a target such as sm_80");
      }
      if (module_.target == 0) lexer_.fail_expecting("a target such as sm_80");
      lexer_.take();
    } while (lexer_.accept(","));
  }

  void top_level() {
    const std::uint32_t line = lexer_.peek().line;
    if (accept_anywhere_directive()) return;
    if (lexer_.accept_directive("address_size")) {
      if (lexer_.peek().text != "64") lexer_.fail("only .address_size 64 is supported");
      lexer_.take();
    } else if (lexer_.accept_directive("section")) {
      skip_section();
    } else if (lexer_.accept_directive("alias")) {
      const std::string_view alias = name();
      lexer_.expect(",");
      module_.aliases.push_back({alias, name(), line});
      lexer_.expect(";");
    } else {
      definition();
    }
  }

  /// The directives that may stand both in and outside a function.
  bool accept_anywhere_directive() {
    if (lexer_.accept_directive("file")) {
      const std::uint32_t index = count("a file number");
      module_.files[index] = unescape(lexer_.expect(Kind::string, "a file name"));
      while (lexer_.accept(",")) parse_literal(lexer_);
      return true;
    }
    if (!lexer_.accept_directive("pragma")) return false;
    do {
      lexer_.expect(Kind::string, "a string");
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return true;
  }

  /// Sections hold DWARF; `.loc` tells all that the simulator reports.
  void skip_section() {
    lexer_.take();
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.take().kind == Kind::end) lexer_.fail_expecting("'}'");
    }
  }

  void definition() {
    const Linkage linkage = lexer_.accept_directive("visible")  ? Linkage::visible
                            : lexer_.accept_directive("extern") ? Linkage::external
                            : lexer_.accept_directive("weak") || lexer_.accept_directive("common")
                                ? Linkage::weak
                                : Linkage::internal;
    const bool is_kernel = lexer_.accept_directive("entry");
    if (is_kernel || lexer_.accept_directive("func")) return function(linkage, is_kernel);
    const auto space = accept_space(lexer_);
    if (!space) lexer_.fail_expecting("a function or a variable");
    if (space != Space::global && space != Space::constant && space != Space::shared) {
      lexer_.fail(fmt::format("a .{} variable must be inside a function", name_of(*space)));
    }
    parse_variables(lexer_, *space, linkage, module_.variables, initialiser_budget_);
  }

  void function(Linkage linkage, bool is_kernel) {
    Function& function = module_.functions.emplace_back();
    function.linkage = linkage;
    function.is_kernel = is_kernel;
    if (!is_kernel) function.results = parse_parameters(lexer_);
    function.line = lexer_.peek().line;
    function.name = name();
    function.parameters = parse_parameters(lexer_);
    while (accept_tuning(function) || accept_pragma()) {
    }
    // The ';' after an external function is optional.
    if (lexer_.accept(";") || (linkage == Linkage::external && !lexer_.at("{"))) return;
    lexer_.expect("{");
    function.is_defined = true;
    body(function);
  }

  bool accept_pragma() { return lexer_.peek().text == "pragma" && accept_anywhere_directive(); }

  std::array<std::uint32_t, 3> extent() {
    std::array<std::uint32_t, 3> sizes{count("a size"), 1, 1};
    for (std::size_t i = 1; i < sizes.size() && lexer_.accept(","); ++i) sizes[i] = count("a size");
    return sizes;
  }

  bool accept_tuning(Function& function) {
    const auto accept = [&](auto... words) { return (lexer_.accept_directive(words) || ...); };
    if (accept("maxntid")) {
      function.max_threads = extent();
    } else if (accept("reqntid")) {
      function.exact_threads = extent();
    } else if (accept("maxnreg")) {
      function.max_registers = count("a register count");
    } else if (accept("reqnctapercluster")) {
      if (extent() != std::array{1U, 1U, 1U}) function.cluster_directive = ".reqnctapercluster";
    } else if (accept("minnctapersm", "maxnctapersm", "maxclusterrank", "abi_preserve",
                      "abi_preserve_control")) {
      count("a count");
    } else {
      return accept("noreturn", "explicitcluster", "blocksareclusters");
    }
    return true;
  }

  void body(Function& function) {
    for (unsigned depth = 1;;) {
      const std::uint32_t line = lexer_.peek().line;
      if (lexer_.accept("{")) {
        check_nesting(lexer_, ++depth);
        function.body.push_back({line, BlockBegin{}});
      } else if (lexer_.accept("}")) {
        function.body.push_back({line, BlockEnd{}});
        if (--depth == 0) return;
      } else if (lexer_.peek().kind == Kind::directive) {
        directive(function, line);
      } else if (!lexer_.accept(";")) {
        instruction_or_label(function, line);
      }
    }
  }

  void directive(Function& function, std::uint32_t line) {
    if (lexer_.accept_directive("loc")) return function.body.push_back({line, loc()});
    if (accept_anywhere_directive()) return;
    const Linkage linkage =
        lexer_.accept_directive("extern") ? Linkage::external : Linkage::internal;
    const auto space = accept_space(lexer_);
    if (!space) lexer_.fail_expecting("an instruction or a declaration");
    if (linkage == Linkage::external && space != Space::shared) {
      lexer_.fail("in a function, only a .shared variable can be .extern");
    }
    std::size_t index = function.variables.size();
    parse_variables(lexer_, *space, linkage, function.variables, initialiser_budget_);
    for (; index < function.variables.size(); ++index) {
      function.body.push_back({line, Declaration{index}});
    }
  }

  SourcePosition position() { return {count("a file number"), count("a line"), count("a column")}; }

  Loc loc() {
    Loc loc{position(), std::nullopt};
    while (lexer_.accept(",")) {
      const std::string_view attribute = name();
      if (attribute == "inlined_at") {
        loc.inlined_at = position();
      } else if (attribute == "function_name") {
        lexer_.take();
        parse_offset(lexer_);
      } else {
        lexer_.fail(fmt::format("unknown .loc attribute '{}'", attribute));
      }
    }
    return loc;
  }

  void instruction_or_label(Function& function, std::uint32_t line) {
    Operation operation;
    if (lexer_.accept("@")) {
      operation.guard_negated = lexer_.accept("!");
      operation.guard = lexer_.expect(Kind::word, "a predicate");
    }
    operation.mnemonic = lexer_.expect(Kind::word, "an instruction");
    if (operation.guard.empty() && lexer_.accept(":")) {
      return label(function, operation.mnemonic, line);
    }
    if (lexer_.peek().kind == Kind::directive) {
      // Blanks may stand between modifiers: the mnemonic then spans them.
      std::string_view last;
      while (lexer_.peek().kind == Kind::directive) last = lexer_.take().text;
      operation.mnemonic = {&operation.mnemonic.front(), &last.back() + 1};
    }
    is_in_call_ = operation.mnemonic.starts_with("call");
    operation.operands = operands(";", 0);
    function.body.push_back({line, std::move(operation)});
  }

  void label(Function& function, std::string_view label, std::uint32_t line) {
    if (lexer_.accept_directive("callprototype")) {
      // A call passes what its own operands hold, so the prototype adds nothing.
      parse_parameters(lexer_);
      name();
      parse_parameters(lexer_);
      Function ignored;
      while (accept_tuning(ignored)) {
      }
      return lexer_.expect(";");
    }
    const bool is_table = lexer_.accept_directive("branchtargets");
    if (!is_table && !lexer_.accept_directive("calltargets")) {
      return function.body.push_back({line, Label{label}});
    }
    BranchTargets targets{label, {}};
    do {
      targets.labels.push_back(name());
    } while (lexer_.accept(","));
    lexer_.expect(";");
    if (is_table) function.body.push_back({line, std::move(targets)});
  }

  std::vector<Operand> operands(std::string_view close, unsigned depth) {
    check_nesting(lexer_, depth);
    std::vector<Operand> list;
    list.reserve(3);
    while (!lexer_.accept(close)) {
      if (!list.empty() && !lexer_.accept(",")) {
        lexer_.fail_expecting(fmt::format("',' or '{}'", close));
      }
      if (list.size() == limits::operands) {
        lexer_.fail(fmt::format("more operands than the limit of {}", limits::operands));
      }
      Operand first = operand(depth);
      if (lexer_.accept("|")) {
        Operand pair;
        pair.kind = Operand::Kind::pair;
        pair.elements = {std::move(first), operand(depth)};
        first = std::move(pair);
      }
      list.push_back(std::move(first));
    }
    return list;
  }

  [[nodiscard]] bool at_name() const {
    return lexer_.peek().kind == Kind::word && lexer_.peek().text != "WARP_SZ";
  }

  /// Whether a '!' comes next, and negates a predicate rather than a constant.
  [[nodiscard]] bool at_negated_name() const {
    if (!lexer_.at("!")) return false;
    Lexer ahead = lexer_;
    ahead.take();
    return ahead.peek().kind == Kind::word;
  }

  Operand operand(unsigned depth) {
    Operand operand;
    if (lexer_.accept("{")) {
      operand.kind = Operand::Kind::vector;
      operand.elements = operands("}", depth + 1);
    } else if (lexer_.at("(") && is_in_call_ && depth == 0) {
      lexer_.take();
      operand.kind = Operand::Kind::list;
      operand.elements = operands(")", depth + 1);
    } else if (lexer_.accept("[")) {
      operand.kind = Operand::Kind::address;
      if (at_name()) operand.name = name();
      operand.number.bits =
          operand.name.empty() ? parse_expression(lexer_).bits : parse_offset(lexer_);
      if (lexer_.accept(",")) {
        operand.elements = operands("]", depth + 1);
      } else {
        lexer_.expect("]");
      }
    } else if (at_name() || at_negated_name()) {
      operand.negated = lexer_.accept("!");
      operand.name = name();
      operand.number.bits = parse_offset(lexer_);
    } else {
      if (lexer_.at(",") || lexer_.at(";")) lexer_.fail_expecting("an operand");
      operand.kind = Operand::Kind::number;
      operand.number = parse_expression(lexer_);
    }
    return operand;
  }

  Lexer lexer_;
  Module module_;
  bool is_in_call_ = false;  // There, parentheses make a list and not an expression.
  std::uint64_t initialiser_budget_ = limits::initialised_bytes;
};

}  // namespace

Module parse(std::string_view text, std::string_view name) {
  if (text.size() > limits::text_bytes) {
    throw PtxError{name, 1,
                   fmt::format("the text has {} bytes, past the limit of {}", text.size(),
                               limits::text_bytes)};
  }
  while (text.ends_with('\0')) text.remove_suffix(1);
  return Parser{text, name}.run();
}

}  // namespace cujit::sim::ptx
