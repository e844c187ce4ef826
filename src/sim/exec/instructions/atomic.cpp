// atom and red. Operands: the address's base, then for each element its old value, b and c.

#include "sim/exec/instructions/atomic.hpp"

#include <atomic>
#include <cmath>
#include <cstring>
#include <mutex>

#include "sim/exec/arithmetic/soft_float.hpp"
#include "sim/exec/decode/function_builder.hpp"
#include "sim/exec/instructions/access.hpp"
#include "sim/exec/instructions/families.hpp"

namespace cujit::sim {
namespace {

using arithmetic::FormatId;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

enum class Operation : std::uint8_t { add, min, max, inc, dec, and_, or_, xor_, exch, cas };

struct Atomic {
  /// The new value of an element. The memory that it is in matters to floating-point sums.
  uint64_t (*update)(uint64_t old, uint64_t b, uint64_t c, bool is_shared) = nullptr;
  unsigned count = 1;
  bool can_poll = false;  ///< Whether it returns a value, as a wait for another thread must.
};

template <class T, Operation Op>
uint64_t update_integer(uint64_t old_bits, uint64_t b_bits, uint64_t c, bool /*is_shared*/) {
  const auto old = static_cast<T>(old_bits);
  const auto b = static_cast<T>(b_bits);
  switch (Op) {
    case Operation::add: return old_bits + b_bits;
    case Operation::min: return old < b ? old_bits : b_bits;
    case Operation::max: return old > b ? old_bits : b_bits;
    case Operation::inc: return old >= b ? 0 : old_bits + 1;
    case Operation::dec: return old == 0 || old > b ? b_bits : old_bits - 1;
    case Operation::and_: return old_bits & b_bits;
    case Operation::or_: return old_bits | b_bits;
    case Operation::xor_: return old_bits ^ b_bits;
    case Operation::exch: return b_bits;
    case Operation::cas: break;
  }
  return old == b ? c : old_bits;
}

/// Global memory's adder flushes subnormals; shared memory's does not.
uint64_t add_f32(uint64_t old, uint64_t b, uint64_t /*c*/, bool is_shared) {
  const arithmetic::Format& format = format_of(FormatId::f32);
  const auto flushed = [&](uint64_t bits) { return is_shared ? bits : format.flushed(bits); };
  const auto value = [&](uint64_t bits) {
    return from_cell<float>(static_cast<uint32_t>(flushed(bits)));
  };
  const float sum = value(old) + value(b);
  return std::isnan(sum) ? format.canonical_nan() : flushed(to_cell(sum));
}

/// The two adders also differ in which NaN survives, and in whether it becomes quiet.
uint64_t add_f64(uint64_t old, uint64_t b, uint64_t /*c*/, bool is_shared) {
  const arithmetic::Format& format = format_of(FormatId::f64);
  for (const uint64_t operand : {is_shared ? old : b, is_shared ? b : old}) {
    if (format.is_nan(operand)) return operand | (is_shared ? format.quiet_bit() : 0);
  }
  const double sum = from_cell<double>(old) + from_cell<double>(b);
  return std::isnan(sum) ? format.sign() | format.infinity() | format.quiet_bit() : to_cell(sum);
}

/// Of one or two 16-bit floats.
template <FormatId Id, Operation Op>
uint64_t update_halves(uint64_t old, uint64_t b, uint64_t /*c*/, bool /*is_shared*/) {
  const arithmetic::Format& format = format_of(Id);
  const auto one = [&](uint64_t x, uint64_t y) {
    constexpr auto nearest = arithmetic::Rounding::nearest;
    if (Op == Operation::add) {
      return encode(format, sum(decode(format, x), decode(format, y), nearest), nearest, false);
    }
    if (format.is_nan(x)) return format.is_nan(y) ? format.canonical_nan() : y;
    const auto key = [&](uint64_t bits) {
      return bits ^ (bits >= format.sign() ? 0xffffU : 0x8000U);
    };
    return format.is_nan(y) || (key(x) < key(y)) == (Op == Operation::min) ? x : y;
  };
  return one(old & 0xffffU, b & 0xffffU) | one(old >> 16U & 0xffffU, b >> 16U & 0xffffU) << 16U;
}

using Update = decltype(Atomic::update);

template <class T>
Update integer_update(Operation operation) {
  return [&]<std::size_t... Op>(std::index_sequence<Op...>) {
    return std::array{update_integer<T, static_cast<Operation>(Op)>...};
  }(std::make_index_sequence<10>{})[static_cast<std::size_t>(operation)];
}

template <FormatId Id>
Update half_update(Operation operation) {
  switch (operation) {
    case Operation::add: return update_halves<Id, Operation::add>;
    case Operation::min: return update_halves<Id, Operation::min>;
    case Operation::max: return update_halves<Id, Operation::max>;
    default: return nullptr;
  }
}

/// Null if `type` does not have the operation.
Update choose_update(Operation operation, Type type) {
  switch (type) {
    case Type::s32: return integer_update<std::int32_t>(operation);
    case Type::s64: return integer_update<std::int64_t>(operation);
    // Values arrive extended with zeros.
    case Type::b16:
    case Type::b32:
    case Type::u32:
    case Type::b64:
    case Type::u64: return integer_update<uint64_t>(operation);
    case Type::f16:
    case Type::f16x2: return half_update<FormatId::f16>(operation);
    case Type::bf16:
    case Type::bf16x2: return half_update<FormatId::bf16>(operation);
    case Type::f32: return operation == Operation::add ? add_f32 : nullptr;
    case Type::f64: return operation == Operation::add ? add_f64 : nullptr;
    default: return nullptr;
  }
}

template <class T>
void modify(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto& atomic = *static_cast<const Atomic*>(instruction.detail);
  const AccessMode mode = AccessMode::of(instruction);
  Addresses addresses;
  Pointers pointers;
  compute_addresses(warp, mode, instruction.operands[0], displacement(warp, instruction),
                    addresses);
  resolve(warp, instruction, mode, addresses, pointers);

  for_each_lane(lanes.mask, [&](unsigned lane) {
    const bool is_shared =
        mode.space == Space::shared || space_at(addresses[lane]) == Space::shared;
    std::array<T, 8> olds{};
    for (unsigned i = 0; i < atomic.count; ++i) {
      const Slot* const operands = instruction.operands + 1 + 3 * i;
      const T b = Source<T>{lanes, operands[1]}[lane];
      const T c = Source<T>{lanes, operands[2]}[lane];
      const std::atomic_ref<T> element{reinterpret_cast<T*>(pointers[lane])[i]};
      T& old = olds[i] = element.load();
      for (;;) {
        const auto updated = static_cast<T>(atomic.update(old, b, c, is_shared));
        // No other host thread sees this block's shared memory.
        if (is_shared) element.store(updated, std::memory_order_relaxed);
        if (is_shared || element.compare_exchange_weak(old, updated)) break;
      }
    }
    for (unsigned i = 0; i < atomic.count; ++i) {
      lanes.row<T>(instruction.operands[1 + 3 * i])[lane] = olds[i];
    }
  });
  if (!atomic.can_poll) return;
  const unsigned lane = first_lane(lanes.mask);
  warp.note_poll(instruction, addresses[lane], lanes.row<T>(instruction.operands[1])[lane]);
}

/// `exch` and `cas` on 128 bits, as two elements. `AccessMode::extra` is 1 for `cas`.
void exchange_128(Lanes& lanes, const Instruction& instruction) {
  // Not every host has such an atomic. Loads and stores of 16 bytes are indivisible already.
  static std::mutex mutex;
  using Pair [[gnu::vector_size(16)]] = uint64_t;
  Warp& warp = warp_of(lanes);
  Pointers pointers;
  const uint64_t address = resolve(warp, instruction, instruction.operands[0], pointers);
  const auto cell = [&](unsigned operand, unsigned lane) -> uint64_t& {
    return lanes.row<uint64_t>(instruction.operands[operand])[lane];
  };
  const std::lock_guard lock{mutex};
  for_each_lane(lanes.mask, [&](unsigned lane) {
    auto* const memory = reinterpret_cast<volatile Pair*>(pointers[lane]);
    const Pair old = *memory;
    const Pair b{cell(2, lane), cell(5, lane)};
    if (AccessMode::of(instruction).extra == 0) {
      *memory = b;
    } else if (old[0] == b[0] && old[1] == b[1]) {
      *memory = Pair{cell(3, lane), cell(6, lane)};
    }
    cell(1, lane) = old[0];
    cell(4, lane) = old[1];
  });
  warp.note_poll(instruction, address, cell(1, first_lane(lanes.mask)));
}

void decode_atomic(Decoder& decoder) {
  if (decoder.accept("async")) decoder.unsupported("clusters");
  const bool returns = decoder.opcode() == "atom";
  AccessMode mode{.space = accept_space(decoder),
                  .kind = AccessKind::atomic,
                  .scope = accept_scope(decoder, Scope::device),
                  .ordering = accept_ordering(decoder, Ordering::relaxed)};
  if (mode.space != Space::generic && mode.space != Space::global && mode.space != Space::shared) {
    decoder.malformed("atomics work only on global and shared memory");
  }
  const auto index =
      decoder.accept_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  if (!index) decoder.malformed("an operation is missing");
  const auto operation = static_cast<Operation>(*index);
  mode.overwrites = operation == Operation::exch;
  const bool compares = operation == Operation::cas;
  const bool keeps_subnormals = decoder.accept("noftz");
  Atomic atomic{.count = accept_vector(decoder), .can_poll = returns};
  Type type = decoder.type();
  if (type == Type::f32 && keeps_subnormals) decoder.unsupported();

  Handler handler = exchange_128;
  if (type == Type::b128 && atomic.count == 1 && operation >= Operation::exch) {
    type = Type::b64;
    atomic.count = 2;
    mode.extra = compares ? 1 : 0;
  } else {
    atomic.update = choose_update(operation, type);
    handler = size_of(type) == 2   ? modify<uint16_t>
              : size_of(type) == 4 ? modify<uint32_t>
                                   : modify<uint64_t>;
    if (atomic.update == nullptr || size_of(type) * atomic.count > 16) {
      decoder.malformed("this type does not have the operation");
    }
  }
  mode.size = static_cast<std::uint8_t>(size_of(type) * atomic.count);

  const std::size_t address = returns ? 1 : 0;
  accept_cache_hints(decoder, address + (compares ? 3 : 2));
  const auto b = decoder.sources(address + 1, type, atomic.count);
  const auto c = compares ? decoder.sources(address + 2, type, atomic.count) : b;
  const auto olds = returns ? decoder.destinations(0, type, atomic.count)
                            : std::vector(atomic.count, decoder.function().temporary(type));
  std::vector<Slot> operands;
  for (unsigned i = 0; i < atomic.count; ++i)
    operands.insert(operands.end(), {olds[i], b[i], c[i]});
  const Atomic* const kept = decoder.function().keep(atomic);
  emit_access(decoder, handler, mode, address, operands).detail = kept;
}

}  // namespace

bool is_compare_and_swap(const Instruction& instruction) {
  const Handler handler = instruction.handler;
  if (handler == exchange_128) return AccessMode::of(instruction).extra != 0;
  // Every other operation has b in the place of c.
  return (handler == modify<uint16_t> || handler == modify<uint32_t> ||
          handler == modify<uint64_t>) &&
         instruction.operands[2] != instruction.operands[3];
}

void register_atomics(OpcodeTable& table) {
  table.add("atom", decode_atomic);
  table.add("red", decode_atomic);
}

}  // namespace cujit::sim
