#include "sim/native/emit/arithmetic.hpp"

namespace cujit::sim::native {
namespace {

using ir::Opcode;

/// By any count.
Expr shift(LLVMOpcode direction, Expr value, Expr count) {
  const Expr top = word(value.bits() - 1);
  if (direction == LLVMAShr)
    return binary(direction, value, intrinsic("llvm.umin", {count, top}).resized(value.bits()));
  return choose(compare(LLVMIntULE, count, top),
                binary(direction, value, (count & top).resized(value.bits())), value.like(0));
}

Expr low_bits(Expr model, Expr count) {
  return ~shift(LLVMShl, model.like(~std::uint64_t{0}), count);
}

/// Dividing by zero gives all ones, and nothing traps.
Expr divide(const ir::Instruction& step, Expr a, Expr b) {
  const bool has_sign = is_signed(step.type);
  const bool wants_rest = step.opcode == Opcode::rem;
  const Expr ones = a.like(~std::uint64_t{0});
  const Expr negates = has_sign ? compare(LLVMIntEQ, b, ones) : integer(1, 0);
  const Expr divisor = choose(is_zero(b) | negates, b.like(1), b);
  Expr quotient;
  if ((!a.is_vector() && !b.is_vector()) || LLVMIsConstant(b.ref()) != 0) {
    quotient = binary(has_sign ? LLVMSDiv : LLVMUDiv, a, divisor);
  } else if (a.bits() == 32) {
    // A double tells any two such quotients apart.
    const LLVMOpcode cast = has_sign ? LLVMSIToFP : LLVMUIToFP;
    quotient = (a.converted(cast, 64) / divisor.converted(cast, 64))
                   .converted(has_sign ? LLVMFPToSI : LLVMFPToUI, 32);
  } else {
    return {};
  }
  const Expr result =
      wants_rest ? a - quotient * divisor : choose(negates, a.like(0) - a, quotient);
  return as_type(choose(is_zero(b), ones, result), step.type);
}

Expr by_truth_table(std::uint32_t table, Operands in) {
  if (in.empty()) return word(0 - std::uint64_t{table & 1U});
  const unsigned half = 1U << (in.size() - 1);
  return (in[0] & by_truth_table(table >> half, in.subspan(1))) |
         (~in[0] & by_truth_table(table, in.subspan(1)));
}

Expr permute_bytes(Expr a, Expr b, Expr selectors) {
  Expr result = word(0);
  for (std::uint64_t i = 0; i < 4; ++i) {
    const Expr selector = selectors >> 4 * i;
    const Expr picked = choose(is_zero(selector & 4U), a, b) >> ((selector & 3U) << 3U) & 0xffU;
    result = result | choose(is_zero(selector & 8U), picked, (picked >> 7U) * word(0xff)) << 8 * i;
  }
  return result;
}

Expr extract_field(Type type, Expr a, Expr position, Expr length) {
  const Expr mask = low_bits(a, length & 0xffU);
  const Expr shifted = shift(is_signed(type) ? LLVMAShr : LLVMLShr, a, position & 0xffU);
  if (!is_signed(type)) return shifted & mask;
  return choose(is_zero(shifted & mask & ~(mask >> 1U)), shifted & mask, shifted | ~mask);
}

Expr funnel(const ir::Instruction& step, Operands in) {
  const bool is_left = step.variant != 0;
  const Expr shifted = intrinsic(is_left ? "llvm.fshl" : "llvm.fshr", {in[1], in[0], in[2]});
  return step.has(ir::wraps)
             ? shifted
             : choose(compare(LLVMIntULT, in[2], word(32)), shifted, in[is_left ? 0 : 1]);
}

Expr pack(const ir::Instruction& step, Operands in) {
  const unsigned bits = size_of(step.type) == 8 ? 64 : 32;
  Expr whole = integer(bits, 0);
  for (std::size_t i = 0; i < in.size(); ++i) {
    whole = whole | as_type(in[i], step.from).resized(bits) << i * 8 * size_of(step.from);
  }
  return whole;
}

/// Those that read their operands as the instruction's type, and not as whole cells.
Expr compute_typed(const ir::Instruction& step, Operands in) {
  const bool has_sign = is_signed(step.type);
  const Expr a = as_type(in[0], step.type);
  const auto b = [&] { return as_type(in[1], step.type); };
  const unsigned bits = 8 * size_of(step.type);
  const auto wide_product = [&] {
    return a.resized(2 * bits, has_sign) * b().resized(2 * bits, has_sign);
  };
  switch (step.opcode) {
    case Opcode::abs: return intrinsic("llvm.smax", {a, a.like(0) - a});
    case Opcode::min: return intrinsic(has_sign ? "llvm.smin" : "llvm.umin", {a, b()});
    case Opcode::max: return intrinsic(has_sign ? "llvm.smax" : "llvm.umax", {a, b()});
    case Opcode::mul_wide: return wide_product();
    case Opcode::mul_high:
      if (bits == 64 && (a.is_vector() || in[1].is_vector())) return {};
      return as_type((wide_product() >> bits).resized(a.bits()), step.type);
    case Opcode::div:
    case Opcode::rem: return divide(step, a, b());
    case Opcode::shr: return shift(has_sign ? LLVMAShr : LLVMLShr, a, in[1]);
    case Opcode::cnot: return is_zero(a).resized(a.bits());
    case Opcode::bfe: return extract_field(step.type, a, in[1], in[2]);
    case Opcode::compare: {
      const bool is_equal = step.as<ir::Relation>() == ir::Relation::equal;
      const Expr holds = compare(is_equal ? LLVMIntEQ : has_sign ? LLVMIntSLT : LLVMIntULT, a, b());
      return step.has(ir::inverts) ? ~holds : holds;
    }
    default: return {};
  }
}

}  // namespace

Expr as_type(Expr cell, Type type) {
  const unsigned spare = cell.bits() - std::min(8 * size_of(type), cell.bits());
  if (spare == 0) return cell;
  return is_signed(type) ? binary(LLVMAShr, cell << spare, cell.like(spare))
                         : cell & (~0U >> spare);
}

Expr compute_integer(const ir::Instruction& step, Operands in) {
  if (step.has(ir::saturates) || step.type == Type::u16x2 || step.type == Type::s16x2) return {};
  switch (step.opcode) {
    case Opcode::add: return in[0] + in[1];
    case Opcode::sub: return in[0] - in[1];
    case Opcode::neg: return in[0].like(0) - in[0];
    case Opcode::mul: return in[0] * in[1];
    case Opcode::mad: return in[0] * in[1] + in[2];
    case Opcode::and_: return in[0] & in[1];
    case Opcode::or_: return in[0] | in[1];
    case Opcode::xor_: return in[0] ^ in[1];
    case Opcode::lop3: return by_truth_table(step.variant, in);
    case Opcode::shl: return shift(LLVMShl, in[0], in[1]);
    case Opcode::funnel: return funnel(step, in);
    case Opcode::prmt: return step.variant == 0 ? permute_bytes(in[0], in[1], in[2]) : Expr{};
    case Opcode::popc: return intrinsic("llvm.ctpop", {in[0]}).resized(32);
    case Opcode::clz:
      return intrinsic("llvm.ctlz", {in[0].type()}, {in[0], integer(1, 0)}).resized(32);
    case Opcode::brev: return intrinsic("llvm.bitreverse", {in[0]});
    case Opcode::bfi: {
      const Expr mask = shift(LLVMShl, low_bits(in[0], in[3] & 0xffU), in[2] & 0xffU);
      return (in[1] & ~mask) | (shift(LLVMShl, in[0], in[2] & 0xffU) & mask);
    }
    case Opcode::pack: return pack(step, in);
    case Opcode::to_generic: return (in[0] & 0xffff'ffffU) + in[1];
    case Opcode::from_generic: return in[0] & 0xffff'ffffU;
    default: return in.empty() ? Expr{} : compute_typed(step, in);
  }
}

}  // namespace cujit::sim::native
