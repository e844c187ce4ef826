// Sends each instruction to its emitter, and sees to those that work on a value's parts.

#include <algorithm>
#include <cstddef>

#include "sim/ir/special_registers.hpp"
#include "sim/native/emit/arithmetic.hpp"
#include "sim/native/emit/emitter.hpp"

namespace cujit::sim::native {
namespace {

Expr stride_or_zero(const Term& term) { return term.stride ? term.stride : term.base.like(0); }

Term sum_of(const Term& a, const Term& b, bool subtracts = false) {
  const LLVMOpcode opcode = subtracts ? LLVMSub : LLVMAdd;
  Term term{{}, binary(opcode, a.base, b.base)};
  if (a.shape.kind == Shape::indexed || b.shape.kind == Shape::indexed) {
    term.stride = a.shape.kind == Shape::indexed ? a.stride : b.stride;
  } else {
    term.stride = binary(opcode, stride_or_zero(a), stride_or_zero(b));
  }
  return term;
}

/// As `product` has it.
Term product_of(const Term& a, const Term& b) {
  if (!b.shape.constant() && (a.shape.constant() || !b.shape.is_uniform())) return product_of(b, a);
  Term term{product(a.shape, b.shape), a.base * b.base};
  if (a.shape.kind == Shape::indexed) {
    term.stride = a.stride;
  } else if (term.shape.has_steps()) {
    term.stride = a.shape.has_steps() ? a.stride * b.base : b.base;
  }
  return term;
}

/// Leaves the code unless extending each lane gives the same as extending the parts by sign.
void guard_extension(Emitter& emitter, const Term& narrow, bool has_sign) {
  const auto [least_offset, most_offset] = std::ranges::minmax(narrow.shape.offsets);
  Expr low = narrow.base.resized(64, true) + static_cast<std::uint64_t>(least_offset);
  Expr high = narrow.base.resized(64, true) + static_cast<std::uint64_t>(most_offset);
  if (narrow.shape.has_steps()) {
    const auto [least, most] = std::ranges::minmax(narrow.shape.steps);
    const Expr a = narrow.stride.resized(64, true) * wide(static_cast<std::uint64_t>(least));
    const Expr b = narrow.stride.resized(64, true) * wide(static_cast<std::uint64_t>(most));
    low = low + intrinsic("llvm.smin", {a, b});
    high = high + intrinsic("llvm.smax", {a, b});
  }
  Expr overflows = compare(LLVMIntSGT, high, wide(INT32_MAX)) |
                   compare(LLVMIntSLT, low, wide(static_cast<std::uint64_t>(INT32_MIN)));
  if (has_sign) return emitter.leave_if(overflows);
  // `i - 1` is often unsigned, and then wraps only in a lane that is left out.
  when(overflows | compare(LLVMIntSLT, low, wide(0)), Odds::unlikely, [&] {
    const Expr wrapped = compare(LLVMIntSLT, narrow.value(), word(0)).as(integer_type(warp_size));
    emitter.leave_if(overflows | ~is_zero(wrapped & emitter.lanes()));
  });
}

Term extension_of(Emitter& emitter, const ir::Value& source) {
  const ir::Instruction& step = emitter.step();
  const Term narrow = emitter.registers().term(source);
  const Shape shape =
      extended(narrow.shape, step.from, emitter.plan.makes_address[step.results()[0].index()]);
  if (shape.kind == Shape::indexed) return {shape, wide(0), narrow.value()};
  const bool may_overflow = emitter.plan.may_overflow(step, source);
  if (may_overflow) guard_extension(emitter, narrow, is_signed(step.from));
  return {shape, narrow.base.resized(64, may_overflow || is_signed(step.from)),
          narrow.stride ? narrow.stride.resized(64, true) : Expr{}};
}

/// For a result that is neither uniform nor varying. Only its parts are set.
Term compute_parts(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  const auto in = [&](std::size_t index) {
    return emitter.registers().term(step.sources()[index]);
  };
  switch (step.opcode) {
    case Opcode::move: return in(0);
    case Opcode::select: {
      const Expr first = emitter.registers().read(step.sources()[2]);
      const Term a = in(0);
      const Term b = in(1);
      return {
          {}, choose(first, a.base, b.base), a.stride ? choose(first, a.stride, b.stride) : Expr{}};
    }
    case Opcode::add:
    case Opcode::sub: return sum_of(in(0), in(1), step.opcode == Opcode::sub);
    case Opcode::neg: return sum_of({{}, in(0).base.like(0)}, in(0), true);
    case Opcode::mul: return product_of(in(0), in(1));
    case Opcode::mad: return sum_of(product_of(in(0), in(1)), in(2));
    case Opcode::mul_wide: {
      const Term a = extension_of(emitter, step.sources()[0]);
      return product_of(a, extension_of(emitter, step.sources()[1]));
    }
    case Opcode::shl: {
      const Term a = in(0);
      const std::uint64_t factor = std::uint64_t{1} << *in(1).shape.constant();
      return product_of(a, {Shape::uniform(64, factor), a.base.like(factor)});
    }
    case Opcode::convert: {
      if (size_of(step.type) > size_of(step.from)) return extension_of(emitter, step.sources()[0]);
      const Term a = in(0);
      return size_of(step.type) == 8
                 ? a
                 : Term{{}, a.base.resized(32), a.stride ? a.stride.resized(32) : Expr{}};
    }
    // What is left has no steps, and its base is the result in lane 0.
    default: return {{}, compute_integer(step, std::array{in(0).base, in(1).base})};
  }
}

bool emit_special(Emitter& emitter) {
  using ir::Special;
  const ir::Instruction& step = emitter.step();
  if (step.type == Type::pred) return false;
  const auto special = step.as<Special>();
  const auto axis = static_cast<std::size_t>(step.offset);
  LLVMTypeRef words = integer_type(32);
  Term term{emitter.plan.shape_of_results(step)};
  if (term.shape.kind == Shape::varying) {
    const Expr rows = emitter.of_warp(pointer_type(), offsetof(NativeWarp, thread_ids));
    term.base = load(lanes_of(words), advanced(rows, axis * 4 * warp_size), Memory::constant);
  } else if (term.shape.known_bits == 64) {
    term.base = word(term.shape.known);
  } else if (special == Special::thread_id) {
    term.base = emitter.of_warp(words, offsetof(NativeWarp, first_thread) + 4 * axis);
  } else if (special == Special::warp) {
    term.base = emitter.of_warp(words, offsetof(NativeWarp, index));
  } else if (special == Special::block_id || special == Special::grid_size) {
    term.base =
        emitter.of_block(words, (special == Special::block_id ? offsetof(NativeContext, block)
                                                              : offsetof(NativeContext, grid)) +
                                    4 * axis);
  } else {
    return false;
  }
  if (size_of(step.type) >= 8) term.base = term.base.resized(64);
  emitter.registers().write(step.results()[0], term);
  return true;
}

/// Those that have no source in a register, or nothing for any other.
Expr compute_from_launch(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  const unsigned cell = size_of(step.type) >= 8 ? 64 : 32;
  if (step.opcode == Opcode::address_of ||
      (step.opcode == Opcode::frame_address && emitter.plan.function.is_kernel)) {
    return emitter.displacement().resized(cell);
  }
  if (step.opcode == Opcode::active_mask) return emitter.lanes();
  if (step.opcode != Opcode::load_parameter) return {};
  const Expr parameters = emitter.of_block(pointer_type(), offsetof(NativeContext, parameters));
  return load(integer_type(8 * size_of(step.type)), advanced(parameters, emitter.displacement()),
              Memory::constant)
      .resized(cell, is_signed(step.type));
}

/// Predicates are combined as words.
void emit_predicate_logic(Registers& registers, const ir::Instruction& step) {
  const auto in = [&](std::size_t index) { return registers.mask(step.sources()[index]); };
  if (step.opcode != Opcode::combine) {
    return registers.write_mask(
        step.results()[0],
        step.opcode == Opcode::move ? in(0) : compute_integer(step, std::array{in(0), in(1)}));
  }
  const LLVMOpcode opcode = std::array{LLVMAnd, LLVMOr, LLVMXor}[step.variant];
  const std::array answers{binary(opcode, in(0), in(2)), binary(opcode, in(1), in(2))};
  for (std::size_t i = 0; i < 2; ++i) registers.write_mask(step.results()[i], answers[i]);
}

bool emit_computation(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  Registers& registers = emitter.registers();
  const ir::Value& result = step.results()[0];
  if (step.type == Type::pred) return emit_predicate_logic(registers, step), true;
  const Shape& shape = emitter.plan.shapes[result.index()];
  const auto is_uniform = [&](const ir::Value& source) {
    return emitter.plan.shape_of(source).is_uniform();
  };
  if (shape.kind != Shape::varying && !std::ranges::all_of(step.sources(), is_uniform)) {
    return registers.write(result, compute_parts(emitter)), true;
  }

  std::vector<Expr> in;
  for (const ir::Value& source : step.sources()) in.push_back(registers.read(source));
  if (step.opcode == Opcode::unpack) {
    for (std::size_t i = 0; i < step.result_count; ++i) {
      registers.write(step.results()[i],
                      as_type((in[0] >> i * 8 * size_of(step.type)).resized(32), step.type));
    }
    return true;
  }
  const Expr value = step.opcode == Opcode::move      ? in[0]
                     : step.opcode == Opcode::select  ? choose(in[2], in[0], in[1])
                     : step.opcode == Opcode::convert ? compute_conversion(step, in, emitter.target)
                     : is_float(step.type) && step.opcode != Opcode::pack
                         ? compute_float(step, in, emitter.target)
                         : compute_integer(step, in);
  if (value) registers.write(result, value);
  return bool{value};
}

bool emit_natively(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  if (const Expr value = compute_from_launch(emitter))
    return emitter.registers().write(step.results()[0], value), true;
  if (step.opcode == Opcode::special) return emit_special(emitter);
  if (step.opcode == Opcode::load || step.opcode == Opcode::store) return emit_access(emitter);
  if (step.role() == ir::Role::meets) return emit_warp_operation(emitter);
  return step.role() == ir::Role::computes && emit_computation(emitter);
}

}  // namespace

void emit_instruction(Emitter& emitter) {
  if (!emit_natively(emitter)) emitter.call_handler();
}

}  // namespace cujit::sim::native
