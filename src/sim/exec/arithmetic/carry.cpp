// Extended-precision integers: add.cc, addc, sub.cc, subc, mad.cc and madc.

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim::arithmetic {
namespace {

enum : U32 { reads_carry = 1, writes_carry = 2, subtracts = 4 };

// The hardware subtracts by adding the complement, so the flag is set where there is no borrow.
template <class C>
void add_with_carry(Lanes& lanes, const Instruction& instruction) {
  const bool subtract = (instruction.mode & subtracts) != 0;
  const LaneMask initial = subtract ? all_lanes : 0;
  const LaneMask carry_in = (instruction.mode & reads_carry) != 0 ? lanes.carry : initial;
  const Source<C> a{lanes, instruction.operands[1]};
  const Source<C> b{lanes, instruction.operands[2]};
  const C flip = subtract ? ~C{0} : 0;
  if ((instruction.mode & writes_carry) != 0) {
    const LaneMask generates =
        lanes_where([=](unsigned lane) { return ~a[lane] < (b[lane] ^ flip); });
    const LaneMask passes =
        lanes_where([=](unsigned lane) { return ~a[lane] == (b[lane] ^ flip); });
    lanes.set_carry(generates | (passes & carry_in));
  }
  write_row(lanes, instruction.operands[0], [=](unsigned lane) {
    return a[lane] + (b[lane] ^ flip) + C{(carry_in & lane_bit[lane]) != 0};
  });
}

Choice choose_carry(const ir::Instruction& step) {
  return {by_cell(step.type, []<class C>(C) { return vectorized<add_with_carry<C>>(); }),
          (step.opcode == Opcode::sub_carry ? subtracts : 0U) |
              (step.has(ir::reads_carry) ? reads_carry : 0U) |
              (step.has(ir::writes_carry) ? writes_carry : 0U)};
}

}  // namespace

void register_carry(HandlerTable& table) {
  table.add({Opcode::add_carry, Opcode::sub_carry}, choose_carry);
}

}  // namespace cujit::sim::arithmetic
