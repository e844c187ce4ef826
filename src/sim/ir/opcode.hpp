#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace cujit::sim::ir {

enum class Role : std::uint8_t {
  computes,  ///< A lane's results depend only on its sources and the launch, and that is all.
  acts,
  accesses,  ///< Its address is its first source, plus `symbol` and `offset`.
  meets,     ///< Lanes execute it together. Its first source is each lane's mask of members.
  jumps,     ///< To `Block::taken`.
  stops,     ///< Its lanes execute nothing more of this function.
};

enum class Opcode : std::uint8_t {
#define CUJIT_OPCODE(name, role, variants) name,
#include "sim/ir/opcodes.inc"
#undef CUJIT_OPCODE
};

struct OpcodeInfo {
  std::string_view name;
  Role role;
  std::string_view variants;
};

inline constexpr OpcodeInfo opcodes[] = {
#define CUJIT_OPCODE(name, role, variants) {#name, Role::role, variants},
#include "sim/ir/opcodes.inc"
#undef CUJIT_OPCODE
};

constexpr const OpcodeInfo& describe(Opcode opcode) {
  return opcodes[static_cast<std::size_t>(opcode)];
}

// The variants that code tells apart by name, in the table's order.
enum class Relation : std::uint8_t { equal, less, at_most, differs, ordered };
enum class Combination : std::uint8_t { and_, or_, xor_ };
enum class Update : std::uint8_t { add, min, max, inc, dec, and_, or_, xor_, exch, cas };
enum class BarrierAction : std::uint8_t { sync, arrive, count, all, any };
enum class CopyGroup : std::uint8_t { small, bulk, bulk_reads };
enum class Shuffle : std::uint8_t { up, down, butterfly, index };
enum class Vote : std::uint8_t { all, any, uniform, ballot };
enum class Reduction : std::uint8_t { add, min, max, and_, or_, xor_ };
enum class SystemCall : std::uint8_t { print, fail_assertion, allocate, deallocate, set_condition };
// clang-format off
enum class MbarrierAction : std::uint8_t {
  init, inval, arrive, arrive_drop, arrive_expect, drop_expect, expect, complete, test, test_parity,
  // Arrivals once the thread's `cp.async` have landed. The phase expects only the second kind.
  track, track_counted,
};
// clang-format on

}  // namespace cujit::sim::ir
