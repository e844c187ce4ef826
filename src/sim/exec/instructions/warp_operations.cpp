// shfl, vote, match, redux, elect and activemask.

#include <algorithm>
#include <cmath>

#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/instructions/families.hpp"

namespace cujit::sim {
namespace {

using ir::Reduction;
using ir::Shuffle;
using ir::Vote;
using std::uint32_t;

/// Each lane's members that take part.
Row<LaneMask> participants(const Lanes& lanes, const Instruction& instruction) {
  Row<LaneMask> masks;
  const Source<LaneMask> members{lanes, instruction.operands[0]};
  for (unsigned lane = 0; lane < warp_size; ++lane) masks[lane] = members[lane] & lanes.mask;
  return masks;
}

void read_active_mask(Lanes& lanes, const Instruction& instruction) {
  write_row(lanes, instruction.operands[0],
            [mask = lanes.mask](unsigned /*lane*/) { return mask; });
}

template <class T>
void put(const Lanes& lanes, Slot slot, const Row<T>& values) {
  write_row(lanes, slot, [&](unsigned lane) { return values[lane]; });
}

/// Operands: members, d, p, a, b, c.
template <Shuffle Kind>
void shuffle(Lanes& lanes, const Instruction& instruction) {
  const uint32_t* const values = lanes.row<uint32_t>(instruction.operands[3]);
  const Source<uint32_t> amounts{lanes, instruction.operands[4]};
  const Source<uint32_t> controls{lanes, instruction.operands[5]};
  Row<uint32_t> origins;
  const LaneMask in_range = lanes_where([&](unsigned lane) {
    const uint32_t amount = amounts[lane] & 31U;
    const uint32_t segment = controls[lane] >> 8U & 31U;
    const uint32_t bound = (lane & segment) | (controls[lane] & 31U & ~segment);
    const uint32_t origin = Kind == Shuffle::up          ? lane - amount
                            : Kind == Shuffle::down      ? lane + amount
                            : Kind == Shuffle::butterfly ? lane ^ amount
                                                         : (lane & segment) | (amount & ~segment);
    const bool is_valid = Kind == Shuffle::up ? lane >= bound + amount : origin <= bound;
    origins[lane] = is_valid ? origin : lane;
    return is_valid;
  });
  if (const Warp& warp = warp_of(lanes); warp.observer != nullptr) {
    warp.observer->shuffle(warp.site(instruction), lanes.row<LaneMask>(instruction.operands[0]),
                           origins.data());
  }
  Row<uint32_t> results;
  // What a lane that takes no part holds is undefined, and both engines give 0.
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    results[lane] = values[origins[lane]] & (0U - (lanes.mask >> origins[lane] & 1U));
  }
  put<uint32_t>(lanes, instruction.operands[1], results);
  lanes.set_predicate(instruction.operands[2], in_range);
}

Choice choose_shuffle(const ir::Instruction& step) {
  return std::array{vectorized<shuffle<Shuffle::up>>(), vectorized<shuffle<Shuffle::down>>(),
                    vectorized<shuffle<Shuffle::butterfly>>(),
                    vectorized<shuffle<Shuffle::index>>()}[step.variant];
}

/// Operands: members, d, a.
void vote(Lanes& lanes, const Instruction& instruction) {
  const Row<LaneMask> voters = participants(lanes, instruction);
  const LaneMask ayes = lanes.predicate(instruction.operands[2]);
  const auto kind = static_cast<Vote>(instruction.mode);
  if (kind == Vote::ballot) {
    return write_row(lanes, instruction.operands[1],
                     [&](unsigned lane) { return voters[lane] & ayes; });
  }
  const LaneMask all = lanes_where([&](unsigned lane) { return (voters[lane] & ~ayes) == 0; });
  const LaneMask any = lanes_where([&](unsigned lane) { return (voters[lane] & ayes) != 0; });
  lanes.set_predicate(instruction.operands[1], kind == Vote::all   ? all
                                               : kind == Vote::any ? any
                                                                   : all | ~any);
}

/// Operands: members, d, p, a. The mode is 1 for `.all`.
template <class T>
void match(Lanes& lanes, const Instruction& instruction) {
  const Row<LaneMask> members = participants(lanes, instruction);
  const Source<T> values{lanes, instruction.operands[3]};
  Row<LaneMask> equals{};
  LaneMask unanimous = 0;
  for_each_lane(lanes.mask, [&](unsigned lane) {
    const T own = values[lane];
    equals[lane] =
        members[lane] & lanes_where([&](unsigned other) { return values[other] == own; });
    if (equals[lane] == members[lane]) {
      unanimous |= lane_bit[lane];
    } else if (instruction.mode == 1) {
      equals[lane] = 0;
    }
  });
  put<LaneMask>(lanes, instruction.operands[1], equals);
  lanes.set_predicate(instruction.operands[2], unanimous);
}

Choice choose_match(const ir::Instruction& step) {
  return step.type == Type::b32 ? match<uint32_t> : match<std::uint64_t>;
}

constexpr uint32_t reduces_signed = 8;
constexpr uint32_t reduces_float = 16;
constexpr uint32_t takes_magnitude = 32;
constexpr uint32_t keeps_nan = 64;
constexpr uint32_t canonical_nan = 0x7fff'ffff;

bool is_nan(uint32_t bits) { return std::isnan(std::bit_cast<float>(bits)); }

uint32_t combine(uint32_t mode, uint32_t a, uint32_t b) {
  // Maps values to unsigned keys in the same order.
  const auto key = [mode](uint32_t bits) {
    if ((mode & reduces_float) != 0 && bits >> 31U != 0) return ~bits;
    return (mode & (reduces_signed | reduces_float)) != 0 ? bits ^ 0x8000'0000U : bits;
  };
  if ((mode & reduces_float) != 0 && (is_nan(a) || is_nan(b))) {
    return (mode & keeps_nan) != 0 ? canonical_nan : is_nan(a) ? b : a;
  }
  switch (static_cast<Reduction>(mode & 7U)) {
    case Reduction::add: return a + b;
    case Reduction::min: return key(a) < key(b) ? a : b;
    case Reduction::max: return key(a) > key(b) ? a : b;
    case Reduction::and_: return a & b;
    case Reduction::or_: return a | b;
    case Reduction::xor_: break;
  }
  return a ^ b;
}

/// Operands: members, d, a.
void reduce(Lanes& lanes, const Instruction& instruction) {
  const Row<LaneMask> members = participants(lanes, instruction);
  const Source<uint32_t> values{lanes, instruction.operands[2]};
  const uint32_t mode = instruction.mode;
  const uint32_t kept_bits = (mode & takes_magnitude) != 0 ? 0x7fff'ffffU : ~0U;
  Row<uint32_t> results{};
  LaneMask group = 0;
  uint32_t total = 0;
  for_each_lane(lanes.mask, [&](unsigned lane) {
    if (const LaneMask own = members[lane] | lane_bit[lane]; own != group) {
      group = own;
      total = values[first_lane(group)] & kept_bits;
      for_each_lane(group & (group - 1), [&](unsigned other) {
        total = combine(mode, total, values[other] & kept_bits);
      });
      if ((mode & reduces_float) != 0 && is_nan(total)) total = canonical_nan;
    }
    results[lane] = total;
  });
  put<uint32_t>(lanes, instruction.operands[1], results);
}

Choice choose_reduce(const ir::Instruction& step) {
  return {reduce, step.variant | (is_signed(step.type) ? reduces_signed : 0) |
                      (step.type == Type::f32 ? reduces_float : 0) |
                      (step.has(ir::takes_magnitude) ? takes_magnitude : 0) |
                      (step.has(ir::keeps_nan) ? keeps_nan : 0)};
}

/// Operands: members, d, p.
void elect(Lanes& lanes, const Instruction& instruction) {
  Row<uint32_t> leaders = participants(lanes, instruction);
  for (uint32_t& leader : leaders) leader = first_lane(leader);
  put<uint32_t>(lanes, instruction.operands[1], leaders);
  write_row(lanes, instruction.operands[2], [&](unsigned lane) { return leaders[lane] == lane; });
}

void synchronize_lanes(Lanes& /*lanes*/, const Instruction& /*instruction*/) {}

}  // namespace

void register_warp_operations(HandlerTable& table) {
  table.add(Opcode::sync_warp, synchronize_lanes);
  table.add(Opcode::shuffle, choose_shuffle);
  table.add(Opcode::vote, vectorized<vote>());
  table.add(Opcode::match, choose_match);
  table.add(Opcode::reduce, choose_reduce);
  table.add(Opcode::elect, elect);
  table.add(Opcode::active_mask, read_active_mask);
}

}  // namespace cujit::sim
