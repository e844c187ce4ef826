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

}  // namespace

void decode_carry(Decoder& decoder, Op op, Type type, bool carry_in) {
  if (type != Type::u32 && type != Type::s32 && type != Type::u64 && type != Type::s64) {
    reject_type(decoder, type);
  }
  U32 mode = op == Op::sub ? subtracts : 0U;
  if (carry_in) mode |= reads_carry;
  if (!carry_in || decoder.accept("cc")) mode |= writes_carry;

  Slot a = decoder.source(1, type);
  Slot b = decoder.source(2, type);
  if (op == Op::mad) {
    const Slot product = decoder.temporary();
    decoder.emit(half_product(decoder, type), {product, a, b});
    a = product;
    b = decoder.source(3, type);
  }
  decoder.emit(by_cell(type, []<class C>(C) { return vectorized<add_with_carry<C>>(); }),
               {decoder.destination(0, type), a, b}, mode);
}

}  // namespace cujit::sim::arithmetic
