// mov: copies, and packing and unpacking of vectors.

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim {
namespace {

template <class T>
T identity(T value) {
  return value;
}

void copy_predicate(Lanes& lanes, const Instruction& instruction) {
  lanes.set_predicate(instruction.operands[0], lanes.predicate(instruction.operands[1]));
}

void decode_mov(Decoder& decoder) {
  const Type type = decoder.type();
  if (size_of(type) > 8) decoder.unsupported();
  const Handler handler = type == Type::pred   ? copy_predicate
                          : size_of(type) == 8 ? vectorized<lanewise<identity<std::uint64_t>>>()
                                               : vectorized<lanewise<identity<std::uint32_t>>>();
  decoder.emit(handler, {decoder.destination(0, type), decoder.source(1, type)});
}

}  // namespace

void register_move(OpcodeTable& table) { table.add("mov", decode_mov); }

}  // namespace cujit::sim
