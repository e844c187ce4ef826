#include "platform/windows/name_tree.hpp"

#include <optional>
#include <utility>

namespace cujit::platform {
namespace {

using Kind = NameNode::Kind;

/// Back references let a short name stand for an enormous one.
constexpr std::size_t most_steps = 1'000'000;
constexpr std::size_t longest_text = std::size_t{1} << 20U;

void append_item(std::string& list, const std::string& item) {
  if (!item.empty()) list += (list.empty() ? "" : ", ") + item;
  if (list.size() > longest_text) throw UnreadableName{};
}

class Printer {
 public:
  /// `declarator` is what has been written of the types around this one, such as "*".
  std::string print(const NameNode& node, const std::string& declarator = "") {
    if (++depth_ > 4 * deepest_name || ++steps_ > most_steps) throw UnreadableName{};
    std::string text = print_resolved(resolve(&node), declarator);
    if (text.size() > longest_text) throw UnreadableName{};
    --depth_;
    return text;
  }

 private:
  struct Expansion {
    std::size_t index = 0;
    std::optional<std::size_t> size;
  };

  const NameNode& resolve(const NameNode* node) {
    if (node->kind != Kind::parameter) return *node;
    const NameNode& argument = *node->parts[0];
    if (argument.kind != Kind::pack || expansion_ == nullptr) return resolve(&argument);
    expansion_->size = argument.parts.size();
    return expansion_->index < argument.parts.size() ? resolve(argument.parts[expansion_->index])
                                                     : argument;
  }

  std::string expand(const NameNode& pattern) {
    Expansion expansion;
    Expansion* outer = std::exchange(expansion_, &expansion);
    std::string list;
    for (; expansion.index < expansion.size.value_or(1); ++expansion.index) {
      append_item(list, print(pattern));
    }
    expansion_ = outer;
    return expansion.size == 0U ? "" : list;
  }

  std::string print_pointer(const NameNode& node, const std::string& declarator) {
    const NameNode& target = resolve(node.parts[0]);
    if (node.text != "*" && target.kind == Kind::pointer && target.text != "*") {
      return node.text == "&" ? print({Kind::pointer, "&", target.parts}, declarator)
                              : print(target, declarator);
    }
    const std::string owner = node.parts.size() > 1 ? ' ' + print(*node.parts[1]) + "::" : "";
    return print(target, owner + node.text + declarator);
  }

  std::string print_resolved(const NameNode& node, const std::string& declarator) {
    const bool binds_looser =
        !declarator.empty() && !declarator.starts_with('[') && !declarator.starts_with(" (");
    const std::string bracketed = binds_looser ? " (" + declarator + ')' : declarator;
    std::string text = node.text;
    switch (node.kind) {
      case Kind::expansion: return expand(*node.parts[0]);
      case Kind::pointer: return print_pointer(node, declarator);
      case Kind::qualified:
        if (const NameNode& type = resolve(node.parts[0]); type.kind == Kind::array) {
          const NameNode element{Kind::qualified, node.text, {type.parts[0]}};
          return print({Kind::array, "", {&element, type.parts[1]}}, declarator);
        }
        return print(*node.parts[0], declarator.starts_with(text) ? declarator : text + declarator);
      case Kind::array: return print(*node.parts[0], bracketed + '[' + print(*node.parts[1]) + ']');
      case Kind::function:
        return print(*node.parts[0], bracketed + '(' + print(*node.parts[1]) + ')' + text);
      case Kind::text:
        for (const NameNode* part : node.parts) text += print(*part);
        break;
      default:
        for (const NameNode* part : node.parts) append_item(text, print(*part));
    }
    return text + declarator;
  }

  Expansion* expansion_ = nullptr;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

std::string to_text(const NameNode& node) { return Printer{}.print(node); }

}  // namespace cujit::platform
