#include <cstddef>
#include <numeric>

#include "sim/native/emit/emitter.hpp"

namespace cujit::sim::native {
namespace {

LanePattern lane_numbers() {
  LanePattern lanes;
  std::iota(lanes.begin(), lanes.end(), 0);
  return lanes;
}

Expr permuted(const Emitter& emitter, Expr values, Expr origins) {
  if (!values.is_vector() || !origins.is_vector()) return values.lane(origins);
  const LanePattern lanes = lane_numbers();
  if (LLVMIsConstant(origins.ref()) != 0) {
    return LLVMBuildShuffleVector(Assembly::current().builder, values.ref(), values.ref(),
                                  origins.ref(), "");
  }
  if (emitter.target.has_masks) {
    const auto half = [&](Expr whole, std::size_t first) {
      return picked(whole, whole, std::span{lanes}.subspan(first, 16));
    };
    const auto pick = [&](std::size_t first) {
      return intrinsic("llvm.x86.avx512.vpermi2var.d.512", {},
                       {half(values, 0), half(origins, first), half(values, 16)});
    };
    const Expr low = pick(0);
    return picked(low, pick(16), lanes);
  }
  const Expr row = variable(LLVMArrayType(integer_type(32), warp_size));
  store(values, row, Memory::state);
  return gather(values.type(), indexed(row, origins, 4), integer(1, 1).spread(), Memory::state);
}

void emit_shuffle(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  Registers& registers = emitter.registers();
  const Expr amount = registers.read(step.sources()[2]) & 31U;
  const Expr control = registers.read(step.sources()[3]);
  Expr origin = amount;
  Expr is_valid = integer(1, 1);
  if (!emitter.plan.shape_of_results(step).is_uniform()) {
    const Expr lane = pattern(32, lane_numbers());
    const Expr segment = control >> 8U & 31U;
    const Expr bound = (lane & segment) | (control & 31U & ~segment);
    const auto kind = step.as<ir::Shuffle>();
    origin = kind == ir::Shuffle::up          ? lane - amount
             : kind == ir::Shuffle::down      ? lane + amount
             : kind == ir::Shuffle::butterfly ? lane ^ amount
                                              : (lane & segment) | (amount & ~segment);
    is_valid = kind == ir::Shuffle::up ? compare(LLVMIntUGE, lane, bound + amount)
                                       : compare(LLVMIntULE, origin, bound);
    origin = choose(is_valid, origin, lane);
  }
  Expr value = registers.read(step.sources()[1]);
  if (!emitter.has_all_lanes() && origin.is_vector())
    value = choose(registers.spread_mask(emitter.lanes()), value, word(0));
  value = permuted(emitter, value, origin);
  if (!origin.is_vector()) value = choose(is_zero(emitter.lanes() >> origin & 1U), word(0), value);
  registers.write(step.results()[0], value);
  registers.write(step.results()[1], is_valid);
}

void emit_vote(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  Registers& registers = emitter.registers();
  const Expr voters = registers.read(step.sources()[0]) & emitter.lanes();
  const Expr ayes = voters & registers.mask(step.sources()[1]);
  const Expr all = compare(LLVMIntEQ, ayes, voters);
  registers.write(step.results()[0],
                  std::array{all, ~is_zero(ayes), all | is_zero(ayes), ayes}[step.variant]);
}

}  // namespace

bool emit_warp_operation(Emitter& emitter) {
  const ir::Instruction& step = emitter.step();
  // Waiting for members that are elsewhere is the interpreter's job.
  if (!emitter.plan.has_every_live_lane(emitter.segment(), step)) {
    const Expr absent =
        emitter.of_warp(integer_type(32), offsetof(NativeWarp, live)) & ~emitter.lanes();
    const Expr lacks = ~is_zero(emitter.registers().read(step.sources()[0]) & absent);
    emitter.leave_if(~is_zero(lacks.spread().as(integer_type(warp_size)) & emitter.lanes()));
  }
  if (step.opcode == Opcode::shuffle) emit_shuffle(emitter);
  if (step.opcode == Opcode::vote) emit_vote(emitter);
  return step.opcode == Opcode::shuffle || step.opcode == Opcode::vote ||
         step.opcode == Opcode::sync_warp;
}

}  // namespace cujit::sim::native
