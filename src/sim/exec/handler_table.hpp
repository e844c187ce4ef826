#pragma once

#include <array>
#include <initializer_list>
#include <optional>

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

using ir::Opcode;

/// How the interpreter runs one IR instruction.
struct Choice {
  Choice(Handler handler, std::optional<std::uint32_t> mode = {}) : handler{handler}, mode{mode} {}

  Handler handler;
  /// By default the packed AccessMode of an instruction that `accesses`, and else its variant.
  std::optional<std::uint32_t> mode;
};

/// A handler, or a function that chooses one, for each opcode.
class HandlerTable {
 public:
  using Choose = Choice (*)(const ir::Instruction&);

  void add(Opcode opcode, Handler handler) { entry(opcode).handler = handler; }
  void add(Opcode opcode, Choose choose) { entry(opcode).choose = choose; }
  void add(std::initializer_list<Opcode> opcodes, Choose choose) {
    for (const Opcode opcode : opcodes) add(opcode, choose);
  }

  [[nodiscard]] Choice choose(const ir::Instruction& instruction) const {
    const Entry& found = entries_[static_cast<std::size_t>(instruction.opcode)];
    return found.choose != nullptr ? found.choose(instruction) : found.handler;
  }

 private:
  struct Entry {
    Handler handler = nullptr;
    Choose choose = nullptr;
  };

  Entry& entry(Opcode opcode) { return entries_[static_cast<std::size_t>(opcode)]; }

  std::array<Entry, std::size(ir::opcodes)> entries_{};
};

const HandlerTable& handler_table();

}  // namespace cujit::sim
