#include <fmt/format.h>

#include <utility>
#include "sim/ir/program.hpp"
#include "sim/ir/special_registers.hpp"

namespace cujit::sim::ir {
namespace {

/// Empty if there are too few.
std::string_view nth_word(std::string_view words, std::uint32_t index) {
  for (; index > 0 && !words.empty(); --index) {
    words.remove_prefix(std::min(words.find(' '), words.size() - 1) + 1);
  }
  return words.substr(0, words.find(' '));
}

std::string print_value(const Value& value, const Function& function) {
  if (value.is_register) {
    const std::string& name = function.registers[value.index()].name;
    return (value.is_negated ? "!" : "") + (name.empty() ? fmt::format("${}", value.bits) : name);
  }
  if (value.width == Width::predicate) return value.is_negated ? "true" : "false";
  return value.bits < 4096 ? std::to_string(value.bits) : fmt::format("{:#x}", value.bits);
}

std::string print_operation(const Operation& operation) {
  const OpcodeInfo& info = describe(operation.opcode);
  std::string text{info.name.substr(0, info.name.find_last_not_of('_') + 1)};
  const auto add = [&](std::string_view word) { text.append(".").append(word); };
  if (operation.opcode == Opcode::special) {
    add(special_registers[operation.variant].name);
  } else if (!info.variants.empty()) {
    add(nth_word(info.variants, operation.variant));
  } else if (operation.variant != 0) {
    add(std::to_string(operation.variant));
  }
  const AccessMode access = operation.access;
  if (access.space != Space::generic) add(name_of(access.space));
  if (access.ordering != Ordering::weak) {
    add(nth_word("weak volatile relaxed acquire release acq_rel sc", variant_of(access.ordering)));
    add(nth_word("cta cluster gpu sys", variant_of(access.scope)));
  }
  if (operation.rounding != Rounding::nearest) {
    add(nth_word("rn rz rm rp", variant_of(operation.rounding)));
  }
  for (std::uint32_t bit = 0; bit < 32; ++bit) {
    if ((operation.flags >> bit & 1U) != 0) add(nth_word(flag_names, bit));
  }
  return text;
}

}  // namespace

std::string print(const Instruction& instruction, const Function& function) {
  std::string text;
  if (instruction.guard != always) text = "@" + print_value(instruction.guard, function) + " ";
  for (const Value& result : instruction.results()) {
    text +=
        print_value(result, function) + (&result == &instruction.results().back() ? " = " : ", ");
  }
  text += print_operation(instruction);
  if (!instruction.operands.empty()) text.append(".").append(name_of(instruction.type));
  if (instruction.from != instruction.type) text.append(".").append(name_of(instruction.from));

  std::string address;
  if (instruction.symbol != 0) address = fmt::format("+symbol{}", instruction.symbol);
  if (instruction.offset != 0) address += fmt::format("{:+}", instruction.offset);
  const char* separator = " ";
  for (const Value& source : instruction.sources()) {
    const bool is_address =
        instruction.role() == Role::accesses && &source == instruction.sources().data();
    const std::string value = print_value(source, function);
    text += std::exchange(separator, ", ") +
            (is_address ? "[" + value + std::exchange(address, "") + "]" : value);
  }
  return address.empty() ? text : text + separator + address;
}

std::string print(const Function& function) {
  std::string text =
      fmt::format("{} {}\n", function.is_kernel ? "kernel" : "function", function.name);
  for (std::size_t index = 0; const Block& block : function.blocks) {
    text += fmt::format("block{}:\n", index++);
    for (const Instruction& instruction : block.code) {
      text += "  " + print(instruction, function);
      text += instruction.role() == Role::jumps ? fmt::format(" block{}\n", block.taken) : "\n";
    }
  }
  return text;
}

}  // namespace cujit::sim::ir
