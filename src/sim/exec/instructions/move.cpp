// mov, cvta and isspacep: copies, packing and unpacking, and addresses.

#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

template <class C>
C copy_cell(C value) {
  return value;
}

void copy_predicate(Lanes& lanes, const Instruction& instruction) {
  lanes.set_predicate(instruction.operands[0], lanes.predicate(instruction.operands[1]));
}

template <class T>
void symbol_address(Lanes& lanes, const Instruction& instruction) {
  const auto address = static_cast<T>(displacement(warp_of(lanes), instruction));
  write_row(lanes, instruction.operands[0], [=](unsigned /*lane*/) { return address; });
}

template <class T>
void frame_address(Lanes& lanes, const Instruction& instruction) {
  const auto offset = static_cast<T>(instruction.offset);
  const auto& base = warp_of(lanes).frame->base;
  write_row(lanes, instruction.operands[0],
            [&](unsigned lane) -> T { return base[lane] + offset; });
}

template <class Whole, class Part>
Whole pack_two(Part low, Part high) {
  return static_cast<Whole>(Whole{low} | Whole{high} << (8 * sizeof(Part)));
}

template <class Whole, class Part>
Whole pack_four(Part a, Part b, Part c, Part d) {
  return pack_two<Whole>(a, b) | pack_two<Whole>(c, d) << (16 * sizeof(Part));
}

/// `Instruction::mode` is the number of pieces.
template <class Whole, class Part>
void unpack(Lanes& lanes, const Instruction& instruction) {
  Row<Whole> whole;
  std::memcpy(whole.data(), lanes.row<Whole>(instruction.operands[instruction.mode]), sizeof whole);
  for (unsigned part = 0; part < instruction.mode; ++part) {
    const unsigned shift = part * 8 * static_cast<unsigned>(sizeof(Part));
    write_row(lanes, instruction.operands[part],
              [&](unsigned lane) { return static_cast<Part>(whole[lane] >> shift); });
  }
}

uint64_t to_generic(uint64_t address, uint64_t window) {
  return static_cast<uint32_t>(address) + window;
}
uint64_t from_generic(uint64_t address) { return static_cast<uint32_t>(address); }

void test_space(Lanes& lanes, const Instruction& instruction) {
  const Grid& grid = warp_of(lanes).grid;
  const auto wanted = instruction.ir->access.space;
  const Source<uint64_t> addresses{lanes, instruction.operands[1]};
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    const Space space = space_at(address);
    if (space == Space::shared && wanted == Space::shared &&
        instruction.ir->access.scope != Scope::cluster) {
      return static_cast<uint32_t>(address) >> shared_offset_bits == warp_of(lanes).block.rank;
    }
    // PTX puts the parameters' window inside the global one.
    if (space == Space::param && wanted == Space::global) return true;
    if (space != Space::global || window_of(wanted) != 0) return space == wanted;
    const auto holds_it = [&](const VariableInfo& variable) {
      return variable.space == Space::constant &&
             address - grid.image().address_of(variable) < variable.size;
    };
    return std::ranges::any_of(grid.program.variables, holds_it) == (wanted == Space::constant);
  });
}

Choice choose_move(const ir::Instruction& step) {
  const bool is_wide = size_of(step.type) >= 8;
  if (step.opcode == Opcode::address_of) {
    return is_wide ? vectorized<symbol_address<uint64_t>>()
                   : vectorized<symbol_address<uint32_t>>();
  }
  if (step.opcode == Opcode::frame_address)
    return is_wide ? frame_address<uint64_t> : frame_address<uint32_t>;
  if (step.type == Type::pred) return copy_predicate;
  return is_wide ? vectorized<lanewise<copy_cell<uint64_t>>>()
                 : vectorized<lanewise<copy_cell<uint32_t>>>();
}

Choice choose_packing(const ir::Instruction& step) {
  using std::uint16_t;
  using std::uint8_t;
  const bool packs = step.opcode == Opcode::pack;
  const unsigned whole = size_of(packs ? step.type : step.from);
  const unsigned part = size_of(packs ? step.from : step.type);
  const auto either = [&](Handler pack, Handler unpack) {
    return Choice{packs ? pack : unpack, whole / part};
  };
  if (part == 4) {
    return either(vectorized<lanewise<pack_two<uint64_t, uint32_t>>>(),
                  vectorized<unpack<uint64_t, uint32_t>>());
  }
  if (whole == 8)
    return either(lanewise<pack_four<uint64_t, uint16_t>>, unpack<uint64_t, uint16_t>);
  if (part == 2) return either(lanewise<pack_two<uint32_t, uint16_t>>, unpack<uint32_t, uint16_t>);
  return either(
      whole == 4 ? lanewise<pack_four<uint32_t, uint8_t>> : lanewise<pack_two<uint32_t, uint8_t>>,
      unpack<uint32_t, uint8_t>);
}

}  // namespace

void register_move(HandlerTable& table) {
  table.add({Opcode::move, Opcode::address_of, Opcode::frame_address}, choose_move);
  table.add({Opcode::pack, Opcode::unpack}, choose_packing);
  table.add(Opcode::to_generic, vectorized<lanewise<to_generic>>());
  table.add(Opcode::from_generic, vectorized<lanewise<from_generic>>());
  table.add(Opcode::in_space, test_space);
}

}  // namespace cujit::sim
