#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "sim/ptx/declaration.hpp"
#include "sim/ptx/error.hpp"
#include "sim/ptx/expression.hpp"
#include "sim/ptx/lexer.hpp"
#include "sim/ptx/limits.hpp"
#include "sim/ptx/made_names.hpp"
#include "sim/ptx/operand.hpp"
#include "sim/ptx/requirements.hpp"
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
    const std::uint32_t line = lexer_.peek().line;
    if (!lexer_.accept_directive("target")) lexer_.fail_expecting("'.target'");
    target();
    require_known_target(module_, line);
    while (lexer_.peek().kind != Kind::end) top_level();
    require_instructions(module_);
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
      } else if (word == "debug") {
        module_.is_for_debugging = true;
      } else if (word != "map_f64_to_f32" && !word.starts_with("texmode_")) {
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
      if (count("an address size") != 64) {
        throw PtxError{module_.name, line, "only .address_size 64 is supported"};
      }
    } else if (lexer_.accept_directive("section")) {
      section();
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
    if (lexer_.accept_directive("target")) {
      target();
      return true;
    }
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

  /// Sections hold DWARF, of which the simulator needs only the strings that `.loc` points to.
  void section() {
    const bool has_strings = lexer_.take().text == "debug_str";
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (has_strings && lexer_.peek().kind == Kind::number) {
        module_.debug_strings += static_cast<char>(parse_literal(lexer_).bits);
        continue;
      }
      const Token token = lexer_.take();
      if (token.kind == Kind::end) lexer_.fail_expecting("'}'");
      if (has_strings && lexer_.at(":"))
        module_.debug_labels[token.text] = module_.debug_strings.size();
    }
  }

  Linkage accept_linkage() {
    if (lexer_.accept_directive("visible")) return Linkage::visible;
    if (lexer_.accept_directive("extern")) return Linkage::external;
    const bool is_weak = lexer_.accept_directive("weak") || lexer_.accept_directive("common");
    return is_weak ? Linkage::weak : Linkage::internal;
  }

  void definition() {
    const Linkage linkage = accept_linkage();
    const bool is_kernel = lexer_.accept_directive("entry");
    if (is_kernel || lexer_.accept_directive("func")) return function(linkage, is_kernel);
    Variable pattern = parse_variable_pattern(lexer_, "a function or a variable");
    pattern.linkage = linkage;
    const Space space = pattern.space;
    if (space == Space::global || space == Space::constant || space == Space::shared) {
      return parse_variables(lexer_, names_, pattern, module_.variables, initialiser_budget_);
    }
    if (space == Space::param || module_.version >= 30) {
      lexer_.fail(fmt::format("a .{} variable must be inside a function", name_of(space)));
    }
    std::vector<Variable> variables;
    parse_variables(lexer_, names_, pattern, variables, initialiser_budget_);
    for (const Variable& variable : variables) {
      const auto names = variable.range ? names_.numbered(lexer_, variable.name, *variable.range)
                                        : std::vector{variable.name};
      module_.thread_variables.insert(names.begin(), names.end());
    }
  }

  Function heading(Linkage linkage, bool is_kernel) {
    Function function;
    function.linkage = linkage;
    function.is_kernel = is_kernel;
    parse_attribute_list(lexer_);
    if (!is_kernel) function.results = parse_parameters(lexer_);
    function.line = lexer_.peek().line;
    function.name = name();
    function.parameters = parse_parameters(lexer_);
    while (accept_tuning(function) || accept_pragma()) {
    }
    return function;
  }

  void function(Linkage linkage, bool is_kernel) {
    Function function = heading(linkage, is_kernel);
    // The ';' after an external function is optional.
    function.is_defined = !lexer_.accept(";") && (linkage != Linkage::external || lexer_.at("{"));
    if (function.is_defined) {
      lexer_.expect("{");
      body(function);
    }
    module_.functions.push_back(std::move(function));
  }

  bool accept_pragma() { return lexer_.peek().text == "pragma" && accept_anywhere_directive(); }

  std::array<std::uint32_t, 3> extent() {
    std::array<std::uint32_t, 3> sizes{count("a size"), 1, 1};
    for (std::size_t i = 1; i < sizes.size() && lexer_.accept(","); ++i) sizes[i] = count("a size");
    return sizes;
  }

  bool accept_tuning(Function& function) {
    if (const Token& next = lexer_.peek(); next.kind == Kind::directive) {
      require_directive(module_, next.line, '.' + std::string{next.text});
    }
    const auto accept = [&](auto... words) { return (lexer_.accept_directive(words) || ...); };
    if (accept("maxntid")) {
      function.max_threads = extent();
    } else if (accept("reqntid")) {
      function.exact_threads = extent();
    } else if (accept("maxnreg")) {
      function.max_registers = count("a register count");
    } else if (accept("reqnctapercluster")) {
      function.exact_cluster = extent();
    } else if (accept("maxclusterrank")) {
      function.max_cluster_blocks = count("a count");
    } else if (accept("explicitcluster")) {
      function.needs_cluster = true;
    } else if (accept("blocksareclusters")) {
      function.blocks_are_clusters = true;
    } else if (accept("minnctapersm", "maxnctapersm", "abi_preserve", "abi_preserve_control")) {
      count("a count");
    } else {
      return accept("noreturn");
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
    const Linkage linkage = accept_linkage();
    if (lexer_.accept_directive("func")) {
      module_.functions.push_back(heading(linkage, false));
      return lexer_.expect(";");
    }
    Variable pattern = parse_variable_pattern(lexer_, "an instruction or a declaration");
    pattern.linkage = linkage;
    if (linkage != Linkage::internal &&
        (linkage != Linkage::external || pattern.space != Space::shared)) {
      lexer_.fail("in a function, only a .shared variable can have linkage, and only .extern");
    }
    // Before PTX 1.4, a kernel's body declares its parameters.
    if (function.is_kernel && pattern.space == Space::param && module_.version < 14) {
      return parse_variables(lexer_, names_, pattern, function.parameters, initialiser_budget_);
    }
    std::size_t index = function.variables.size();
    parse_variables(lexer_, names_, pattern, function.variables, initialiser_budget_);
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
        loc.function_label = lexer_.take().text;
        loc.function_offset = parse_offset(lexer_);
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
    if (operation.mnemonic == "ld.const") skip_constant_bank(lexer_);
    operation.mnemonic = names_.with_suffixes(lexer_, operation.mnemonic);
    operation.operands = parse_operands(lexer_, names_, operation.mnemonic);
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
      const std::string_view target = name();
      if (lexer_.accept("<")) {
        const auto range = names_.numbered(lexer_, target, count("a count"));
        targets.labels.insert(targets.labels.end(), range.begin(), range.end());
        lexer_.expect(">");
      } else {
        targets.labels.push_back(target);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
    if (is_table) function.body.push_back({line, std::move(targets)});
  }

  Lexer lexer_;
  Module module_;
  MadeNames names_{module_.made_names};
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
