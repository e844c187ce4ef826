// Barriers in shared memory. Operands: the address's base, a result, and an argument.

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

/// The object, which is opaque to programs. An arrival's token is a copy from just before it.
struct State {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t transfers : 23;  ///< Bytes still to come, modulo 2^23: they may come before expected.
  uint64_t phase : 1;

  void advance(uint32_t arrivals, uint32_t new_transfers) {
    pending = (pending - arrivals) & 0xfffffU;
    transfers = (transfers + new_transfers) & 0x7fffffU;
    if (pending != 0 || transfers != 0) return;
    phase = phase == 0;
    pending = expected;
  }
};

/// What an operation does to the object, given its argument. Gives its result.
using PhaseAction = uint64_t (*)(State& state, uint64_t argument);

uint64_t initialise(State& state, uint64_t count) {
  state = {count & 0xfffffU, count & 0xfffffU, 0, 0};
  return 0;
}

uint64_t leave_unchanged(State& /*state*/, uint64_t /*argument*/) { return 0; }

template <bool Drops, bool ExpectsBytes>
uint64_t arrive_in_phase(State& state, uint64_t argument) {
  const auto token = std::bit_cast<uint64_t>(state);
  const uint32_t count = ExpectsBytes ? 1 : static_cast<uint32_t>(argument);
  if (Drops) state.expected = (state.expected - count) & 0xfffffU;
  state.advance(count, ExpectsBytes ? static_cast<uint32_t>(argument) : 0);
  return token;
}

template <bool Completes>
uint64_t count_bytes(State& state, uint64_t bytes) {
  state.advance(0, static_cast<uint32_t>(Completes ? 0 - bytes : bytes));
  return 0;
}

uint64_t has_passed_token(State& state, uint64_t token) {
  return std::bit_cast<State>(token).phase != state.phase ? 1 : 0;
}

uint64_t has_passed_parity(State& state, uint64_t parity) { return (parity ^ state.phase) & 1U; }

template <PhaseAction Act, class Result = uint64_t, class Argument = uint32_t>
void operate(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  Pointers pointers;
  resolve(warp, instruction, instruction.operands[0], pointers);
  const Source<Argument> arguments{lanes, instruction.operands[2]};
  write_active(lanes, instruction.operands[1], [&](unsigned lane) {
    const uint64_t result = Act(*reinterpret_cast<State*>(pointers[lane]), arguments[lane]);
    if (std::is_same_v<Result, bool>) result == 0 ? warp.note_spin() : warp.note_progress();
    return static_cast<Result>(result);
  });
}

uint32_t pending_count(uint64_t token) { return std::bit_cast<State>(token).pending; }

Choice choose_mbarrier(const ir::Instruction& step) {
  // By MbarrierAction.
  static constexpr Handler handlers[] = {operate<initialise>,
                                         operate<leave_unchanged>,
                                         operate<arrive_in_phase<false, false>>,
                                         operate<arrive_in_phase<true, false>>,
                                         operate<arrive_in_phase<false, true>>,
                                         operate<arrive_in_phase<true, true>>,
                                         operate<count_bytes<false>>,
                                         operate<count_bytes<true>>,
                                         operate<has_passed_token, bool, uint64_t>,
                                         operate<has_passed_parity, bool>};
  return handlers[step.variant];
}

}  // namespace

void register_mbarrier(HandlerTable& table) {
  table.add(Opcode::mbarrier, choose_mbarrier);
  table.add(Opcode::pending_count, lanewise<pending_count>);
}

}  // namespace cujit::sim
