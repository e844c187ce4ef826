// Device code is mangled by the Itanium C++ ABI on every system, and Windows has no reader for it.
// This one reads what names kernels, variables and types, but no expression other than a constant.

#include <algorithm>
#include <deque>
#include <span>

#include "platform/library_file.hpp"
#include "platform/windows/name_tree.hpp"

namespace cujit::platform {
namespace {

using Kind = NameNode::Kind;
using Node = const NameNode*;
using Nodes = std::vector<Node>;

struct Code {
  std::string_view code;
  std::string_view text;
};

constexpr Code builtin_types[] = {{"v", "void"},        {"w", "wchar_t"},
                                  {"b", "bool"},        {"c", "char"},
                                  {"a", "signed char"}, {"h", "unsigned char"},
                                  {"s", "short"},       {"t", "unsigned short"},
                                  {"i", "int"},         {"j", "unsigned int"},
                                  {"l", "long"},        {"m", "unsigned long"},
                                  {"x", "long long"},   {"y", "unsigned long long"},
                                  {"n", "__int128"},    {"o", "unsigned __int128"},
                                  {"f", "float"},       {"d", "double"},
                                  {"e", "long double"}, {"g", "__float128"},
                                  {"z", "..."},         {"Di", "char32_t"},
                                  {"Ds", "char16_t"},   {"Du", "char8_t"},
                                  {"Dh", "half"},       {"Dn", "decltype(nullptr)"},
                                  {"DF16_", "_Float16"}};
constexpr Code literal_suffixes[] = {{"i", ""},   {"j", "u"},  {"l", "l"},
                                     {"m", "ul"}, {"x", "ll"}, {"y", "ull"}};
constexpr Code pointers[] = {{"P", "*"}, {"R", "&"}, {"O", "&&"}};
constexpr Code qualifiers[] = {{"r", " restrict"}, {"V", " volatile"}, {"K", " const"}};
constexpr Code abbreviations[] = {{"Sa", "std::allocator"}, {"Sb", "std::basic_string"}};
constexpr Code operators[] = {{"cl", "operator()"}, {"ix", "operator[]"}, {"pl", "operator+"},
                              {"mi", "operator-"},  {"ml", "operator*"},  {"dv", "operator/"},
                              {"aS", "operator="},  {"eq", "operator=="}};

class Parser {
 public:
  explicit Parser(std::string_view mangled) : rest_{mangled} {}

  std::string run() {
    const Node whole = encoding();
    require(rest_.empty());
    return to_text(*whole);
  }

 private:
  struct Name {
    Node node = nullptr;
    Node arguments = nullptr;  // Of the last template in it.
    bool is_template = false;  // Whether it ends with those.
    std::string qualifiers{};  // Of a member function.
  };

  static void require(bool condition) {
    if (!condition) throw UnreadableName{};
  }

  template <class Read>
  Node deeper(Read read) {
    require(++depth_ <= deepest_name);
    const Node node = read();
    --depth_;
    return node;
  }

  bool at(std::string_view characters) const {
    return !rest_.empty() && characters.find(rest_[0]) != std::string_view::npos;
  }

  bool take(std::string_view code) {
    if (!rest_.starts_with(code)) return false;
    rest_.remove_prefix(code.size());
    return true;
  }

  const Code* take_any(std::span<const Code> table) {
    const auto found = std::ranges::find_if(table, [&](const Code& row) { return take(row.code); });
    return found != table.end() ? &*found : nullptr;
  }

  std::string_view take_while(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }

  Node make(Kind kind, std::string_view text, Nodes parts) {
    return &nodes_.emplace_back(NameNode{kind, std::string{text}, std::move(parts)});
  }
  Node word(std::string_view text) { return make(Kind::text, text, {}); }
  Node join(Nodes parts) { return make(Kind::text, "", std::move(parts)); }
  Node remember(Node node) { return substitutions_.emplace_back(node); }

  std::size_t number(std::string_view digits = decimal) {
    const std::string_view text = take_while(digits);
    require(!text.empty() && text.size() <= 6);
    std::size_t value = 0;
    for (const char c : text) value = value * digits.size() + digits.find(c);
    return value;
  }

  /// "_" is 0, "0_" is 1, and so on.
  std::size_t index(std::string_view digits = decimal) {
    const std::size_t value = at("_") ? 0 : number(digits) + 1;
    require(take("_"));
    return value;
  }

  std::string_view identifier() {
    const std::size_t size = number();
    require(size <= rest_.size());
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : text;
  }

  std::string take_qualifiers() {
    std::string text;
    while (const Code* qualifier = take_any(qualifiers)) text.insert(0, qualifier->text);
    return text;
  }

  Node unqualified_name() {
    take("L");  // Internal linkage.
    Node node = nullptr;
    if (take("Ut")) {
      node = word("{unnamed type#" + std::to_string(index() + 1) + '}');
    } else if (take("Ul")) {
      const Node list = parameters();
      require(take("E"));
      node = join({word("{lambda("), list, word(")#" + std::to_string(index() + 1) + '}')});
    } else {
      const Code* known = take_any(operators);
      node = word(known != nullptr ? known->text : identifier());
    }
    while (take("B")) node = join({node, word("[abi:"), word(identifier()), word("]")});
    return node;
  }

  Node substitution() {
    if (const Code* known = take_any(abbreviations)) return word(known->text);
    require(take("S"));
    const std::size_t position = index("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    require(position < substitutions_.size());
    return substitutions_[position];
  }

  Node template_parameter() {
    require(take("T"));
    const std::size_t position = index();
    require(arguments_ != nullptr && position < arguments_->parts.size());
    return make(Kind::parameter, "", {arguments_->parts[position]});
  }

  Node literal() {
    if (take("_Z")) return encoding();
    if (take("b0")) return word("false");
    if (take("b1")) return word("true");
    const Code* suffix = take_any(literal_suffixes);
    const Node cast = suffix == nullptr ? type() : nullptr;
    std::string value = take("n") ? "-" : "";
    value += take_while("0123456789abcdef");
    if (suffix != nullptr) return word(value.append(suffix->text));
    return value.empty() ? cast : join({word("("), cast, word(')' + value)});
  }

  Node constant() {
    if (at("T")) return template_parameter();
    if (take("ad")) {
      const std::string target = to_text(*deeper([&] { return constant(); }));
      return word(target.ends_with(')') ? "&(" + target + ')' : '&' + target);
    }
    if (take("sp")) return make(Kind::expansion, "", {deeper([&] { return constant(); })});
    require(take("L"));
    const Node node = literal();
    require(take("E"));
    return node;
  }

  Node template_argument() {
    if (at("L")) return constant();
    if (take("J") || take("I")) return template_arguments(Kind::pack);
    if (!take("X")) return type();
    const Node node = constant();
    require(take("E"));
    return node;
  }

  Node template_arguments(Kind kind) {
    Nodes list;
    while (!take("E")) list.push_back(deeper([&] { return template_argument(); }));
    return make(kind, "", std::move(list));
  }

  void add_arguments(Name& name) {
    name.arguments = template_arguments(Kind::list);
    name.node = join({name.node, word("<"), name.arguments, word(">")});
    name.is_template = true;
  }

  Name nested_name() {
    Name name{.qualifiers = take_qualifiers()};
    if (take("St")) name.node = word("std");
    while (!take("E")) {
      if (name.node == nullptr && at("S")) {
        name.node = substitution();
        continue;
      }
      if (name.node != nullptr && take("I")) {
        add_arguments(name);
      } else {
        const Node part = at("T") ? template_parameter() : unqualified_name();
        name.node = name.node != nullptr ? join({name.node, word("::"), part}) : part;
        name.is_template = false;
      }
      if (!at("E")) remember(name.node);
    }
    require(name.node != nullptr);
    return name;
  }

  Name local_name() {
    const Node function = deeper([&] { return encoding(false); });
    require(take("E") && !at("Z"));
    Name entity = name();
    entity.node = join({function, word("::"), entity.node});
    if (take("__")) {
      index();
    } else if (take("_")) {
      require(at(decimal));
      rest_.remove_prefix(1);
    }
    return entity;
  }

  Name name() {
    if (take("N")) return nested_name();
    if (take("Z")) return local_name();
    const bool is_in_std = take("St");
    const bool is_known = !is_in_std && at("S");
    Name result{is_known ? substitution() : unqualified_name()};
    if (is_in_std) result.node = join({word("std::"), result.node});
    if (take("I")) {
      if (!is_known) remember(result.node);
      add_arguments(result);
    }
    return result;
  }

  Node parameters() {
    Nodes list;
    if (!take("v")) {
      while (!rest_.empty() && !at("E")) list.push_back(type());
    }
    return make(Kind::list, "", std::move(list));
  }

  Node function_type(std::string_view suffix) {
    take("Y");  // extern "C".
    const Node node = make(Kind::function, suffix, {type(), parameters()});
    require(take("E"));
    return node;
  }

  /// A type that later parts of the name may refer back to.
  Node compound_type() {
    if (const Code* pointer = take_any(pointers))
      return make(Kind::pointer, pointer->text, {type()});
    const std::string qualified = take_qualifiers();
    if (take("DoF")) return function_type(qualified + " noexcept");
    if (take("F")) return function_type(qualified);
    if (!qualified.empty()) return make(Kind::qualified, qualified, {type()});
    if (take("Dp")) return make(Kind::expansion, "", {type()});
    if (take("u")) return word(identifier());
    if (take("A")) {
      const Node size = at("TL") ? constant() : word(take_while(decimal));
      require(take("_"));
      return make(Kind::array, "", {type(), size});
    }
    if (take("M")) {
      const Node owner = type();
      return make(Kind::pointer, "*", {type(), owner});
    }
    if (!at("T")) {
      require(at("NZS123456789"));
      return name().node;
    }
    Name parameter{template_parameter()};
    if (take("I")) {
      remember(parameter.node);
      add_arguments(parameter);
    }
    return parameter.node;
  }

  Node type() {
    if (const Code* builtin = take_any(builtin_types)) return word(builtin->text);
    if (!at("S") || rest_.starts_with("St")) {
      return remember(deeper([&] { return compound_type(); }));
    }
    Name known{substitution()};
    if (!take("I")) return known.node;
    add_arguments(known);
    return remember(known.node);
  }

  Node encoding(bool shows_result = true) {
    const Name entity = name();
    if (rest_.empty() || at("E")) return entity.node;
    const Node outer = arguments_;
    if (entity.arguments != nullptr) arguments_ = entity.arguments;
    const Node result = entity.is_template ? type() : nullptr;
    const Node call = join({entity.node, word("("), parameters(), word(')' + entity.qualifiers)});
    arguments_ = outer;
    return result != nullptr && shows_result ? join({result, word(" "), call}) : call;
  }

  static constexpr std::string_view decimal = "0123456789";

  std::string_view rest_;
  std::deque<NameNode> nodes_;
  Nodes substitutions_;
  Node arguments_ = nullptr;  // What a template parameter refers to.
  int depth_ = 0;
};

}  // namespace

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return {};
  try {
    return Parser{name.substr(2)}.run();
  } catch (const UnreadableName&) {
    return {};
  }
}

}  // namespace cujit::platform
