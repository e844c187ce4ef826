#include "sim/exec/matrix/claims.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cujit::sim {
namespace {

using std::uint32_t;

/// A row has this many bytes for each 16 bits of its cells, and is aligned to its size.
constexpr std::size_t bytes_per_claim = 2 * warp_size;

/// The claims of a register, from its lowest bits on. A constant has none.
std::span<Claim> claims_of(FlightQueue& queue, Slot slot, ir::Width width) {
  if (slot.bank() != Slot::registers) return {};
  const std::size_t first = slot.offset() / bytes_per_claim;
  const std::size_t count = width == ir::Width::wide ? 4 : 2;
  if (first + count > queue.claims.size()) queue.claims.resize(first + count);
  return {&queue.claims[first], count};
}

std::span<Claim> claims_of(FlightQueue& queue, const Instruction& instruction,
                           std::size_t operand) {
  return claims_of(queue, instruction.operands[operand], instruction.ir->operands[operand].width);
}

void replace(Claim& claim, Claim with) {
  if (with.flight != nullptr) ++with.flight->takers[with.half];
  if (claim.flight != nullptr) --claim.flight->takers[claim.half];
  claim = with;
}

/// Whether a narrow register awaits both halves of one result, in order.
bool is_whole(const Claim* claims) {
  return claims[0].flight != nullptr && claims[0].flight == claims[1].flight &&
         claims[0].half % 2 == 0 && claims[1].half == claims[0].half + 1;
}

void report_use(Warp& warp, const Instruction& instruction, const Flight& flight, EarlyUse use) {
  if (warp.observer != nullptr) warp.observer->early_use(warp.site(instruction), use, flight.site);
}

void note_read(Warp& warp, const Instruction& instruction, std::span<const Claim> claims) {
  for (const Claim& claim : claims) {
    if (claim.flight != nullptr)
      return report_use(warp, instruction, *claim.flight, EarlyUse::sum_read);
  }
}

/// Overwriting the last claim on a result is a mistake, and the result still lands there.
void note_write(Warp& warp, const Instruction& instruction, std::span<Claim> claims) {
  const Flight* wronged = nullptr;
  for (Claim& claim : claims) {
    if (claim.flight != nullptr && claim.flight->takers[claim.half] == 1) {
      wronged = claim.flight;
    } else {
      replace(claim, {});
    }
  }
  if (wronged != nullptr) report_use(warp, instruction, *wronged, EarlyUse::sum_written);
}

/// Calls `visit(flight, bit)` for each flight that still reads `slot` as part of A.
template <class Visit>
void for_each_reader(const FlightQueue& queue, Slot slot, Visit&& visit) {
  for (const std::shared_ptr<Flight>& flight : queue.flights) {
    for_each_lane(flight->a_in_use, [&](unsigned i) {
      if (flight->a_slots()[i] == slot) visit(*flight, 1U << i);
    });
  }
}

}  // namespace

void take_accumulators(Warp& warp, FlightQueue& queue, Flight& flight) {
  const Instruction& instruction = flight.instruction;
  const ir::Instruction& step = *instruction.ir;
  const uint32_t count = step.result_count;
  const auto held = [&](uint32_t i) {
    return claims_of(queue, instruction.operands[i], ir::Width::narrow);
  };
  Flight* const first = held(0)[0].flight;
  bool continues = flight.adds && first != nullptr &&
                   first->takers.size() == flight.takers.size() &&
                   first->instruction.ir->type == step.type;
  for (uint32_t i = 0; continues && i < count; ++i) {
    const Claim* const claims = held(i).data();
    continues = is_whole(claims) && claims->flight == first && claims->half == 2 * i;
  }
  if (continues) flight.predecessor = first->shared_from_this();
  for (uint32_t i = 0; flight.adds && !continues && i < count; ++i) {
    if (const Claim* const claims = held(i).data(); is_whole(claims)) {
      flight.addends.push_back({claims->flight->shared_from_this(), claims->half / 2, i});
    } else {
      note_read(warp, instruction, held(i));
      flight.set_addend(i, warp.row<uint32_t>(instruction.operands[i]));
    }
  }
  // The flight stays a taker of what the registers awaited.
  for (uint32_t i = 0; i < count; ++i) {
    const std::span<Claim> claims = held(i);
    claims[0] = {&flight, 2 * i};
    claims[1] = {&flight, 2 * i + 1};
  }
}

void settle_claims(Warp& warp, FlightQueue& queue, const Flight& flight) {
  for (std::size_t i = 0; i < queue.claims.size(); ++i) {
    Claim* const claim = &queue.claims[i];
    if (claim->flight != &flight) continue;
    const std::size_t pieces = claim->is_in_wide ? 4 : 2;
    std::byte* const row = warp.banks[Slot::registers] + (i - i % pieces) * bytes_per_claim;
    if (pieces == 2 && i % 2 == 0 && is_whole(claim)) {
      flight.get_result(claim->half / 2, reinterpret_cast<uint32_t*>(row));
      claim[1] = {};
    } else {
      Row<uint32_t> result;
      flight.get_result(claim->half / 2, result.data());
      for (std::size_t lane = 0; lane < warp_size; ++lane) {
        const auto half = static_cast<std::uint16_t>(result[lane] >> claim->half % 2 * 16);
        std::memcpy(row + (lane * pieces + i % pieces) * sizeof half, &half, sizeof half);
      }
    }
    *claim = {};
  }
}

// Operands: the registers that the next instruction reads, as many as the mode says, and then those
// that it writes.
void touch_registers(Warp& warp, FlightQueue& queue, const Instruction& instruction) {
  for (std::size_t i = 0; i < instruction.ir->operands.size(); ++i) {
    if (i < instruction.mode) {
      note_read(warp, instruction, claims_of(queue, instruction, i));
      continue;
    }
    note_write(warp, instruction, claims_of(queue, instruction, i));
    for_each_reader(queue, instruction.operands[i], [&](Flight& flight, unsigned bit) {
      flight.a_overwritten |= bit;
      report_use(warp, instruction, flight, EarlyUse::factor_written);
    });
  }
}

// Operands: those of the move that comes next, of which the mode counts the results.
void rename_registers(Warp& warp, FlightQueue& queue, const Instruction& instruction) {
  const ir::Instruction& step = *instruction.ir;
  std::array<Claim, 4> moved{};
  const std::size_t from = size_of(step.from) / 2;
  for (std::size_t i = instruction.mode; i < step.operands.size(); ++i) {
    const std::span<const Claim> claims = claims_of(queue, instruction, i);
    for (std::size_t piece = 0; piece < from && !claims.empty(); ++piece) {
      replace(moved[(i - instruction.mode) * from + piece], claims[piece]);
    }
  }
  const std::size_t to = size_of(step.type) / 2;
  for (std::size_t i = 0; i < instruction.mode; ++i) {
    const std::span<Claim> claims = claims_of(queue, instruction, i);
    note_write(warp, instruction, claims);
    for (std::size_t piece = 0; piece < to; ++piece) {
      const Claim& claim = moved[i * to + piece];
      if (claim.flight != nullptr)
        replace(claims[piece], {claim.flight, claim.half, claims.size() == 4});
    }
    for_each_reader(queue, instruction.operands[i], [&](Flight& flight, unsigned bit) {
      // Only a plain copy may be ptxas's to rename.
      if (step.operands.size() == 2) {
        flight.a_in_use &= ~bit;
        return;
      }
      flight.a_overwritten |= bit;
      report_use(warp, instruction, flight, EarlyUse::factor_written);
    });
  }
  for (Claim& claim : moved) replace(claim, {});
}

}  // namespace cujit::sim
