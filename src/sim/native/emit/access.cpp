// Loads and stores. Each is checked against its instruction's window, unless it is proven safe.
// One that fails goes to its handler, which faults, or does it and leaves a better window.

#include <algorithm>
#include <cstddef>

#include "sim/native/emit/emitter.hpp"
#include "sim/native/emit/lane_layout.hpp"
#include "sim/native/emit/scattered.hpp"

namespace cujit::sim::native {
namespace {

class AccessEmitter {
 public:
  /// With a `record`, it only reads that into its variables.
  AccessEmitter(Emitter& emitter, const AccessPlan::Record* record)
      : emitter_{emitter}, record_{record} {}

  void run() {
    Term address = registers_.term(step_.sources()[0]);
    // Hardware keeps only the low half of a shared or local address.
    if (!step_.access.is_wide || step_.access.space == Space::shared || is_local_) {
      if (address.shape.kind == Shape::indexed) address = {{Shape::varying}, address.value()};
      address.base = address.base.resized(32);
      if (address.stride) address.stride = address.stride.resized(32);
    }
    address.base = address.base + emitter_.displacement().resized(address.base.bits());
    if (record_ != nullptr)
      address.base = address.base + static_cast<std::uint64_t>(record_->offset - step_.offset);
    read_window();

    const bool is_single = address.shape.is_uniform() && !is_local_;
    auto layout = is_local_ ? std::nullopt : LaneLayout::of(address.shape, bits_, count_, stores_);
    if (is_single) {
      const Expr at = address.base.resized(64);
      either_way(holds(at), [&] { access_once(host(at)); });
    } else if (layout) {
      access_linear(address, *layout);
    } else if (address.base.bits() == 32) {
      access_indexed(wide(0), address.value().spread(), 1, true);
    } else if (address.shape.kind == Shape::indexed) {
      access_indexed(address.base, address.stride, address.shape.scale, address.shape.is_signed);
    } else {
      access_anywhere(address.value());
    }
  }

 private:
  void read_window() {
    if (is_proven_) {
      shift_ = emitter_.of_block(integer_type(64), offsetof(NativeContext, shared_shift));
      return;
    }
    const Expr window =
        advanced(emitter_.of_block(pointer_type(), offsetof(NativeContext, windows)),
                 sizeof(NativeWindow) * emitter_.position());
    const auto member = [&](std::size_t offset) {
      return load(integer_type(64), advanced(window, offset), Memory::state);
    };
    begin_ = member(offsetof(NativeWindow, begin));
    window_size_ = member(offsetof(NativeWindow, size));
    shift_ = is_local_ ? emitter_.of_warp(integer_type(64), offsetof(NativeWarp, local))
                       : member(offsetof(NativeWindow, shift));
    if (is_local_) window_size_ = intrinsic("llvm.umin", {window_size_, local_stride()});
  }

  [[nodiscard]] Expr local_stride() const {
    return emitter_.of_warp(integer_type(64), offsetof(NativeWarp, local_stride));
  }
  [[nodiscard]] Expr host(Expr address) const {
    return (address + shift_).converted(LLVMIntToPtr, 64);
  }
  [[nodiscard]] Expr lane_bits() const { return registers_.spread_mask(emitter_.lanes()); }
  [[nodiscard]] Expr all_run() const {
    return compare(LLVMIntEQ, emitter_.lanes(), word(all_lanes));
  }
  [[nodiscard]] Expr in_no_lane(Expr holds) const {
    return is_zero(holds.spread().as(integer_type(warp_size)) & emitter_.lanes());
  }

  /// Whether `bytes` at `offset` from its start are in the window.
  [[nodiscard]] Expr fits(Expr offset, std::uint64_t bytes) const {
    return compare(LLVMIntULT, offset, intrinsic("llvm.usub.sat", {window_size_, wide(bytes - 1)}));
  }
  [[nodiscard]] Expr is_aligned(Expr address) const { return is_zero(address & (alignment_ - 1)); }
  [[nodiscard]] Expr holds(Expr address) const {
    return is_proven_ ? integer(1, 1) : fits(address - begin_, size_) & is_aligned(address);
  }

  template <class Fast>
  void either_way(Expr is_valid, Fast&& fast) {
    if (LLVMIsConstant(is_valid.ref()) != 0 && LLVMIsNull(is_valid.ref()) == 0) return fast();
    branch_on(is_valid, Odds::likely, fast, [&] {
      if (record_ == nullptr) emitter_.call_handler();
    });
  }

  std::vector<Expr> values() {
    std::vector<Expr> all;
    for (const ir::Value& source : step_.sources().subspan(1))
      all.push_back(registers_.read(source).resized(bits_));
    return all;
  }

  /// `compute(element)` for each, before any is written, since the address may be among them.
  template <class Compute>
  void write_results(Compute&& compute) {
    std::vector<Expr> all;
    all.reserve(count_ + 1);
    for (unsigned i = 0; i < count_; ++i)
      all.push_back(compute(i).resized(std::max(bits_, 32U), is_signed(step_.type)));
    if (record_ == nullptr) {
      for (unsigned i = 0; i < count_; ++i) registers_.write(step_.results()[i], all[i]);
      return;
    }
    all.push_back(integer(1, 1));
    for (std::size_t i = 0; i < all.size(); ++i) set(emitter_.records[record_->first][i], all[i]);
  }

  void access_once(Expr pointer) {
    if (!stores_) {
      return write_results([&](unsigned i) {
        return load(integer_type(bits_), advanced(pointer, i * bits_ / 8), Memory::device);
      });
    }
    when(~is_zero(emitter_.lanes()), Odds::even, [&] {
      const Expr last = (word(31) - intrinsic("llvm.ctlz", {integer_type(32)},
                                              {emitter_.lanes(), integer(1, 0)})) &
                        31U;
      for (unsigned i = 0; const Expr value : values())
        store(value.lane(last), advanced(pointer, i++ * bits_ / 8), Memory::device);
    });
  }

  void access_linear(const Term& address, LaneLayout& layout) {
    Expr furthest = wide(0);
    Expr low_bits = wide(0);
    std::int64_t span = 0;
    for (LaneLayout::Group& group : layout.groups) {
      Expr start = address.base + static_cast<std::uint64_t>(group.low);
      if (address.stride)
        start = start + address.stride * start.like(static_cast<std::uint64_t>(group.step));
      start = start.resized(64);
      if (!is_proven_) furthest = intrinsic("llvm.umax", {furthest, start - begin_});
      low_bits = low_bits | start;
      span = std::max(span, group.high - group.low);
      group.start = host(start);
      if (!emitter_.accesses.is_streamed[emitter_.position()]) continue;
      // The warps or blocks that come next most likely want what lies a little further on.
      const auto bytes = static_cast<std::uint64_t>(group.high - group.low);
      for (std::uint64_t line = 0; line < std::min<std::uint64_t>(bytes, 512); line += 64) {
        prefetch(advanced(group.start, line + std::min<std::uint64_t>(8 * bytes, 2048)));
      }
    }
    Expr is_valid = is_proven_
                        ? integer(1, 1)
                        : fits(furthest, static_cast<std::uint64_t>(span)) & is_aligned(low_bits);
    if (!stores_)
      return either_way(is_valid,
                        [&] { write_results([&](unsigned i) { return layout.load_element(i); }); });

    const bool has_masks = emitter_.target.has_masks;
    // Without AVX-512 a masked store is slow, and there is none for small elements.
    if (!has_masks && bits_ < 32) is_valid = is_valid & all_run();
    either_way(is_valid, [&] {
      const auto whole = [&] { layout.store_elements(values(), {}); };
      const auto masked = [&] { layout.store_elements(values(), lane_bits()); };
      if (emitter_.has_all_lanes() || (!has_masks && bits_ < 32)) return whole();
      if (has_masks) return masked();
      branch_on(all_run(), Odds::even, whole, masked);
    });
  }

  /// At `base + scale * index`. Counting from the window's start keeps the test in 32 bits.
  void access_indexed(Expr base, Expr index, std::int64_t scale, bool has_sign) {
    Expr is_valid = integer(1, 1);
    Expr origin = base;
    Expr safe =
        choose(is_zero(emitter_.lanes()), word(0), index.lane(lowest_lane(emitter_.lanes())));
    if (!is_proven_) {
      // With the start and the count below this, no index that is wrong can wrap into range.
      constexpr std::uint64_t limit = 1U << 30U;
      const Expr factor = wide(static_cast<std::uint64_t>(scale));
      const Expr distance = base - begin_ + wide(limit) * factor;
      const Expr start = binary(LLVMUDiv, distance, factor);
      const Expr spare = binary(LLVMURem, distance, factor);
      const Expr room = window_size_ - wide(size_) - spare;
      const Expr last = intrinsic("llvm.umin", {binary(LLVMUDiv, room, factor), wide(limit - 1)});
      const Expr counted = index + (start - wide(limit)).resized(32);
      Expr is_wrong = compare(LLVMIntUGT, counted, last.resized(32));
      if (!has_sign) is_wrong = is_wrong | compare(LLVMIntSLT, index, word(0));
      if (scale % alignment_ != 0)
        is_wrong = is_wrong | ~is_zero(index * factor.resized(32) & (alignment_ - 1));
      is_valid =
          is_zero(start >> 31U | room >> 63U | (base & (alignment_ - 1))) & in_no_lane(is_wrong);
      origin = begin_ + spare;
      index = counted;
      safe = word(0);
    }
    either_way(is_valid, [&] {
      if (!is_local_) return access_runs_or_each(host(origin), index, scale, safe);
      access_each(host(origin), index + pattern(32, numbers(1)) * local_stride().resized(32), 1,
                  safe);
    });
  }

  void access_anywhere(Expr addresses) {
    either_way(in_no_lane(~holds(addresses)),
               [&] { access_runs_or_each(host(wide(0)), addresses, 1, begin_); });
  }

  static LanePattern numbers(std::int64_t step) {
    LanePattern all;
    for (unsigned lane = 0; lane < warp_size; ++lane) all[lane] = step * lane;
    return all;
  }

  /// Lanes often turn out to lie side by side, as after a clamp that does not bite.
  void access_runs_or_each(Expr origin, Expr index, std::int64_t scale, Expr safe) {
    const auto each = [&] { access_each(origin, index, scale, safe); };
    if (size_ % scale != 0 || emitter_.plan.shape_of(step_.sources()[0]).kind == Shape::linear ||
        emitter_.accesses.is_looked_up[step_.sources()[0].index()]) {
      return each();
    }
    const Expr first = index.lane(word(0));
    const Expr in_row =
        compare(LLVMIntEQ, index - pattern(index.bits(), numbers(size_ / scale)), first)
            .as(integer_type(warp_size));
    branch_on(
        compare(LLVMIntEQ, in_row & emitter_.lanes(), word(all_lanes)), Odds::even,
        [&] {
          LaneLayout layout = *LaneLayout::of({.kind = Shape::linear, .offsets = numbers(size_)},
                                              bits_, count_, stores_);
          layout.groups[0].start = indexed(origin, first, scale);
          if (stores_) return layout.store_elements(values(), {});
          write_results([&](unsigned i) { return layout.load_element(i); });
        },
        each);
  }

  void access_each(Expr origin, Expr index, std::int64_t scale, Expr safe) {
    const Scattered where{registers_,
                          emitter_.target,
                          origin,
                          index,
                          scale,
                          emitter_.lanes(),
                          record_ != nullptr && step_.access.space == Space::global};
    if (stores_) return store_scattered(where, values());
    const std::vector<Expr> loaded = load_scattered(where, safe, bits_, count_);
    write_results([&](unsigned i) { return loaded[i]; });
  }

  Emitter& emitter_;
  const AccessPlan::Record* record_;
  Registers& registers_ = emitter_.registers();
  const ir::Instruction& step_ = emitter_.step();
  const bool stores_ = step_.opcode == Opcode::store;
  const bool is_local_ = step_.access.space == Space::local;
  const bool is_proven_ = record_ == nullptr && emitter_.plan.is_proven[emitter_.position()];
  const unsigned alignment_ = step_.access.size;
  const unsigned size_ = alignment_ * (record_ != nullptr ? record_->fields : 1);
  const unsigned bits_ = 8 * size_of(step_.type);
  const unsigned count_ = 8 * size_ / bits_;
  Expr begin_;
  Expr window_size_;
  Expr shift_;
};

void emit_field(Emitter& emitter, const AccessPlan::Record& record) {
  const ir::Instruction& step = emitter.step();
  std::vector<Expr>& variables = emitter.records[record.first];
  if (emitter.position() == record.first) {
    for (unsigned i = 0; i < record.fields; ++i)
      variables.push_back(variable(lanes_of(integer_type(8 * step.access.size))));
    variables.push_back(variable(integer_type(1)));
    for (const Expr place : variables) set(place, zero_of(LLVMGetAllocatedType(place.ref())));
    AccessEmitter{emitter, &record}.run();
  }
  const Expr field =
      variables[static_cast<std::size_t>(step.offset - record.offset) / step.access.size];
  branch_on(
      get(variables.back()), Odds::likely,
      [&] { emitter.registers().write(step.results()[0], get(field)); },
      [&] { emitter.call_handler(); });
}

}  // namespace

bool emit_access(Emitter& emitter) {
  // Other threads may be watching these, and the handler keeps each whole and notices spinning.
  if (emitter.step().may_poll()) return false;
  const auto record = emitter.accesses.records.find(emitter.position());
  record != emitter.accesses.records.end() ? emit_field(emitter, record->second)
                                           : AccessEmitter{emitter, nullptr}.run();
  return true;
}

}  // namespace cujit::sim::native
