#include "sim/native/plan/nans.hpp"

#include <algorithm>
#include <cmath>

namespace cujit::sim::native {
namespace {

bool is_single_arithmetic(const ir::Instruction& step) {
  return step.type == Type::f32 &&
         (step.opcode <= Opcode::max || step.opcode == Opcode::round || step.has(ir::approximates));
}

bool copies(const ir::Instruction& step) {
  return step.opcode == Opcode::move || step.opcode == Opcode::select;
}

}  // namespace

bool ignores_payloads(const ir::Instruction& step) {
  return is_single_arithmetic(step) || (step.opcode == Opcode::compare && step.type == Type::f32) ||
         (step.opcode == Opcode::convert && step.from == Type::f32 && !is_float(step.type));
}

NanPlan::NanPlan(const Flow& flow) {
  for (const ir::Register& one : flow.function.registers) {
    is_computed.push_back(one.width == ir::Width::narrow && !one.is_pinned);
  }
  is_unseen = is_computed;
  const auto is_sound = [&](const ir::Value& value) {
    if (value.width == ir::Width::predicate) return true;
    return value.is_register ? bool{is_computed[value.index()]}
                             : !std::isnan(std::bit_cast<float>(value.index()));
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const auto deny = [&](std::vector<bool>& property, const ir::Value& value) {
      has_changed |= property[value.index()];
      property[value.index()] = false;
    };
    for (const Instruction& instruction : flow.routine.code) {
      const ir::Instruction& step = *instruction.ir;
      if (!is_single_arithmetic(step) &&
          !(copies(step) && std::ranges::all_of(step.sources(), is_sound))) {
        for (const ir::Value& result : step.results()) deny(is_computed, result);
      }
      if (!ignores_payloads(step) && !(copies(step) && is_unseen[step.results()[0].index()])) {
        step.for_each_read([&](const ir::Value& value) { deny(is_unseen, value); });
      }
    }
  }
  // What only ever gets constants holds no NaN, and may well be an integer.
  std::vector<bool> is_reached(is_computed.size());
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Instruction& instruction : flow.routine.code) {
      const ir::Instruction& step = *instruction.ir;
      bool reaches = is_single_arithmetic(step);
      if (copies(step))
        step.for_each_read([&](const ir::Value& value) { reaches |= is_reached[value.index()]; });
      if (!reaches || is_reached[step.results()[0].index()]) continue;
      has_changed = is_reached[step.results()[0].index()] = true;
    }
  }
  for (std::size_t i = 0; i < is_computed.size(); ++i)
    is_computed[i] = is_computed[i] && is_reached[i];
}

}  // namespace cujit::sim::native
