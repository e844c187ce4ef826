// atom and red. Operands: the address's base, each element's old value if any is
// wanted, each one's b, and for `cas` each one's c.

#include "sim/exec/instructions/atomic.hpp"

#include <atomic>
#include <cmath>
#include <cstring>
#include <mutex>

#include "sim/exec/arithmetic/soft_float.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using arithmetic::FormatId;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

using Operation = ir::Update;

/// The new value of an element. The memory that it is in matters to floating-point sums.
using Update = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c, bool is_shared);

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
    default: return update_halves<Id, Operation::max>;
  }
}

Update choose_update(Operation operation, Type type) {
  switch (type) {
    case Type::s32: return integer_update<std::int32_t>(operation);
    case Type::s64: return integer_update<std::int64_t>(operation);
    case Type::f16:
    case Type::f16x2: return half_update<FormatId::f16>(operation);
    case Type::bf16:
    case Type::bf16x2: return half_update<FormatId::bf16>(operation);
    case Type::f32: return add_f32;
    case Type::f64: return add_f64;
    // Values arrive extended with zeros.
    default: return integer_update<uint64_t>(operation);
  }
}

/// Updates one element in each executing lane, lowest first. `Known`, if given, is the update, and
/// is then inlined.
template <class T, Update Known>
void update_elements(LaneMask lanes, const Pointers& pointers, LaneMask shared, unsigned element,
                     Source<T> b, Source<T> c, Update update, Row<T>* olds) {
  const auto cell = [&](unsigned lane) -> T& {
    return reinterpret_cast<T*>(pointers[lane])[element];
  };
  const auto apply = [&](unsigned lane, T old, bool is_shared) {
    if (olds != nullptr) (*olds)[lane] = old;
    return static_cast<T>((Known != nullptr ? Known : update)(old, b[lane], c[lane], is_shared));
  };
  // No other host thread sees this block's shared memory.
  for_each_lane(lanes & shared, [&](unsigned lane) { cell(lane) = apply(lane, cell(lane), true); });
  lanes &= ~shared;
  if (lanes == 0) return;

  // Lanes that share an address take one atomic of the host's between them.
  const auto together = [&](LaneMask sharing) {
    const std::atomic_ref<T> target{cell(first_lane(sharing))};
    for (T old = target.load();;) {
      T value = old;
      for_each_lane(sharing, [&](unsigned lane) { value = apply(lane, value, false); });
      if (target.compare_exchange_weak(old, value)) return;
    }
  };
  LaneMask others = lanes & (lanes - 1);
  while (others != 0 && pointers[first_lane(others)] == pointers[first_lane(lanes)])
    others &= others - 1;
  if (others == 0) return together(lanes);
  if (Known == update_integer<uint64_t, Operation::add> && olds == nullptr) {
    return for_each_lane(lanes,
                         [&](unsigned lane) { std::atomic_ref{cell(lane)}.fetch_add(b[lane]); });
  }
  for_each_lane(lanes, [&](unsigned lane) { together(1U << lane); });
}

template <class T, Update Known = nullptr>
void modify(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const ir::Instruction& step = *instruction.ir;
  const Update update = Known != nullptr ? Known : choose_update(step.as<Operation>(), step.type);
  const AccessMode mode = access_of(instruction);
  const unsigned count = mode.size / sizeof(T);
  const Slot* const bs = instruction.operands + 1 + step.result_count;
  const Slot* const cs = step.as<Operation>() == Operation::cas ? bs + count : bs;
  Pointers pointers;
  const uint64_t address = resolve(warp, instruction, instruction.operands[0], pointers);
  LaneMask shared = mode.space == Space::shared ? all_lanes : 0;
  if (mode.space == Space::generic) {
    Addresses addresses;
    compute_addresses(warp, mode, instruction.operands[0], displacement(warp, instruction),
                      addresses);
    shared = lanes_where([&](unsigned lane) { return space_at(addresses[lane]) == Space::shared; });
  }
  std::array<Row<T>, 8> olds;
  for (unsigned i = 0; i < count; ++i) {
    update_elements<T, Known>(lanes.mask, pointers, shared, i, {lanes, bs[i]}, {lanes, cs[i]},
                              update, step.result_count != 0 ? &olds[i] : nullptr);
  }
  for (unsigned i = 0; i < step.result_count; ++i) {
    blend_row(lanes.row<T>(instruction.operands[1 + i]), olds[i].data(), lanes.mask);
  }
  // A wait for another thread must return a value.
  if (step.result_count != 0) warp.note_poll(instruction, address, olds[0][first_lane(lanes.mask)]);
}

/// `exch` and `cas` on 128 bits, as two elements.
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
  const unsigned results = instruction.ir->result_count;
  const std::lock_guard lock{mutex};
  for_each_lane(lanes.mask, [&](unsigned lane) {
    auto* const memory = reinterpret_cast<volatile Pair*>(pointers[lane]);
    const Pair old = *memory;
    const Pair b{cell(results + 1, lane), cell(results + 2, lane)};
    if (instruction.ir->as<Operation>() == Operation::exch) {
      *memory = b;
    } else if (old[0] == b[0] && old[1] == b[1]) {
      *memory = Pair{cell(results + 3, lane), cell(results + 4, lane)};
    }
    for (unsigned i = 0; i < results; ++i) cell(1 + i, lane) = old[i];
  });
  if (results != 0) warp.note_poll(instruction, address, cell(1, first_lane(lanes.mask)));
}

template <class T>
void update_each(Update update, bool is_like_shared, std::byte* to, const std::byte* from,
                 std::size_t bytes) {
  for (std::size_t i = 0; i + sizeof(T) <= bytes; i += sizeof(T)) {
    T operand;
    std::memcpy(&operand, from + i, sizeof operand);
    const std::atomic_ref<T> element{*reinterpret_cast<T*>(to + i)};
    T old = element.load();
    while (!element.compare_exchange_weak(
        old, static_cast<T>(update(old, operand, 0, is_like_shared)))) {
    }
  }
}

Choice choose_atomic(const ir::Instruction& step) {
  if (step.as<Operation>() == Operation::add && size_of(step.type) == 4) {
    if (step.type == Type::f32) return modify<uint32_t, add_f32>;
    if (!is_float(step.type)) return modify<uint32_t, update_integer<uint64_t, Operation::add>>;
  }
  switch (size_of(step.type)) {
    case 2: return modify<uint16_t>;
    case 4: return modify<uint32_t>;
    case 8: return modify<uint64_t>;
    default: return exchange_128;
  }
}

}  // namespace

void update_elements(ir::Update update, Type type, bool flushes, std::byte* to,
                     const std::byte* from, std::size_t bytes) {
  if (type == Type::tf32) type = Type::f32;
  const auto each = size_of(type) == 2   ? update_each<uint16_t>
                    : size_of(type) == 4 ? update_each<uint32_t>
                                         : update_each<uint64_t>;
  each(choose_update(update, type), type == Type::f32 && !flushes, to, from, bytes);
}

void register_atomics(HandlerTable& table) { table.add(Opcode::atomic, choose_atomic); }

}  // namespace cujit::sim
