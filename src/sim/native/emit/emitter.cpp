// The skeleton of the code: the loop over warps, entries and exits, and lanes that part and meet.

#include "sim/native/emit/emitter.hpp"

#include <algorithm>
#include <cstddef>

namespace cujit::sim::native {

Emitter::Emitter(const Plan& plan, const Target& target, NativeCode& code)
    : plan{plan},
      target{target},
      code_{code},
      pickups_(plan.segments.size()),
      parking_slots_(plan.segments.size()),
      entry_numbers_(plan.segments.size()) {}

Expr Emitter::of_block(LLVMTypeRef type, std::size_t offset) const {
  return load(type, advanced(context_, offset), Memory::constant);
}
Expr Emitter::of_warp(LLVMTypeRef type, std::size_t offset) const {
  return load(type, advanced(state_, offset), Memory::state);
}
void Emitter::set_of_warp(std::size_t offset, Expr value) {
  store(value, advanced(state_, offset), Memory::state);
}

Expr Emitter::displacement() const {
  const Expr offset = wide(static_cast<std::uint64_t>(step().offset));
  if (step().symbol == 0) return offset;
  const Expr symbols = of_block(pointer_type(), offsetof(NativeContext, symbols));
  return load(integer_type(64), advanced(symbols, std::uint64_t{8} * step().symbol),
              Memory::constant) +
         offset;
}

void Emitter::run() {
  const Assembly& assembly = Assembly::current();
  context_ = LLVMGetParam(assembly.function, 0);
  const Expr begin = LLVMGetParam(assembly.function, 1);
  const Expr end = LLVMGetParam(assembly.function, 2);
  LLVMTypeRef words = integer_type(32);
  const Expr cursor = variable(pointer_type());
  const Expr live_warps = variable(words);
  active_ = variable(words);
  budget_ = variable(words);
  count_ = variable(integer_type(64));
  const Label round = new_label();
  const Label dispatch = new_label();
  const Label round_over = new_label();
  for (Label* label : {&next_warp_, &stopped_, &finished_, &faulted_}) *label = new_label();
  for (std::size_t i = 0; i < plan.segments.size(); ++i) bodies_.push_back(new_label());

  set(live_warps, of_block(words, offsetof(NativeContext, live_warps)));
  go_to(round);
  continue_at(round);
  set(cursor, begin);
  go_to(dispatch);

  continue_at(dispatch);
  state_ = load(pointer_type(), get(cursor), Memory::constant);
  registers_.emplace(plan, target, code_, state_,
                     of_warp(pointer_type(), offsetof(NativeWarp, rows)));
  set(budget_, of_warp(words, offsetof(NativeWarp, budget)));
  emit_entries(LLVMBuildSwitch(assembly.builder, of_warp(words, offsetof(NativeWarp, entry)).ref(),
                               next_warp_, 1));
  for (segment_ = 0; segment_ < plan.segments.size(); ++segment_) emit_segment();

  continue_at(finished_);
  set_of_warp(offsetof(NativeWarp, entry), word(NativeCode::no_entry));
  set_of_warp(offsetof(NativeWarp, exit),
              word(add_exit({.kind = NativePoint::finished, .position = position_})));
  set(live_warps, intrinsic("llvm.usub.sat", {get(live_warps), word(1)}));
  go_to(next_warp_);

  continue_at(faulted_);
  set_of_warp(offsetof(NativeWarp, exit), word(add_exit({NativePoint::fault})));
  go_to(stopped_);

  continue_at(next_warp_);
  set(cursor, advanced(get(cursor), sizeof(void*)));
  branch(compare(LLVMIntEQ, get(cursor), end), round_over, dispatch);
  continue_at(round_over);
  branch(is_zero(get(live_warps)), stopped_, round);

  continue_at(stopped_);
  store(get(count_), advanced(context_, offsetof(NativeContext, thread_instructions)),
        Memory::state);
  LLVMBuildRet(assembly.builder, get(cursor).ref());
}

/// At the start, at the head of each loop, and after each instruction that is stepped.
void Emitter::emit_entries(Expr dispatch) {
  std::vector<bool> has_entry(plan.segments.size() + 1);
  has_entry[0] = true;
  for (std::uint32_t index = 0; index < plan.segments.size(); ++index) {
    const Segment& segment = plan.segments[index];
    if (segment.taken <= index) has_entry[segment.taken] = true;
    if (segment.falls_through && is_stepped(plan.last_of(segment), plan.function))
      has_entry[index + 1] = true;
  }
  for (std::uint32_t index = 0; index < plan.segments.size(); ++index) {
    if (!has_entry[index]) continue;
    const Label label = new_label();
    entry_numbers_[index] = static_cast<std::uint32_t>(code_.entries.size());
    LLVMAddCase(dispatch.ref(), word(entry_numbers_[index]).ref(), label);
    continue_at(label);
    const std::uint32_t position = plan.segments[index].begin;
    code_.entries.push_back({NativePoint::entry, plan.needs_all_lanes(index), position,
                             registers().restore(plan.needed_at(index, position)),
                             parkings(index)});
    set(active_, of_warp(integer_type(32), offsetof(NativeWarp, active)));
    go_to(bodies_[index]);
  }
}

void Emitter::emit_segment() {
  const Segment& segment = plan.segments[segment_];
  continue_at(bodies_[segment_]);
  registers().begin_segment(segment_);
  running_ = plan.is_full(segment_) ? word(all_lanes) : get(active_);
  for (position_ = segment.begin;; ++position_) {
    lanes_ = step().guard == ir::always ? running_ : running_ & registers().mask(step().guard);
    registers().begin(step(), lanes_);
    if (is_stepped(step(), plan.function)) return emit_step();
    if (step().opcode == Opcode::jump) return emit_jump();
    if (step().opcode == Opcode::exit) return emit_exit();
    emit_instruction(*this);
    if (position_ + 1 == segment.end) break;
  }
  count_up_to(segment.end);
  advance(segment_ + 1, running_);
}

void Emitter::count_up_to(std::uint32_t end) {
  std::uint64_t weight = 0;
  for (std::uint32_t i = plan.segments[segment_].begin; i < end; ++i)
    weight += plan.routine.code[i].weight;
  set(count_, get(count_) + intrinsic("llvm.ctpop", {running_}).resized(64) * wide(weight));
}

Expr Emitter::parked_at(std::uint32_t segment) {
  if (parking_slots_[segment] == 0) parking_slots_[segment] = registers().add_slot(4);
  return advanced(state_, parking_slots_[segment]);
}

std::vector<NativePoint::Parking> Emitter::parkings(std::uint32_t segment) {
  std::vector<NativePoint::Parking> all;
  for (const std::uint32_t at : plan.parked_during(segment)) {
    if (parking_slots_[at] == 0) parking_slots_[at] = registers().add_slot(4);
    all.push_back({plan.segments[at].begin, parking_slots_[at]});
  }
  return all;
}

void Emitter::park(std::uint32_t segment, Expr lanes) {
  store(load(lanes.type(), parked_at(segment), Memory::state) | lanes, parked_at(segment),
        Memory::state);
}

void Emitter::advance(std::uint32_t to, Expr lanes) {
  const std::vector<std::uint32_t>& parked = plan.parked_during(segment_);
  if (parked.empty() || parked.front() > to) {
    set(active_, lanes);
    return go_to(bodies_[to]);
  }
  if (parked.front() < to) {
    park(to, lanes);
    return go_to(after_pause(segment_));
  }
  set(active_, lanes | load(lanes.type(), parked_at(to), Memory::state));
  store(word(0), parked_at(to), Memory::state);
  go_to(bodies_[to]);
}

Label Emitter::after_pause(std::uint32_t segment) {
  // The first segment after this one at which any can be waiting.
  const auto following = [&](std::uint32_t after) {
    if (after + 1 == plan.segments.size()) return no_segment;
    const std::vector<std::uint32_t>& own = plan.parked_during(after);
    if (!own.empty() && own.front() == after + 1) return after + 1;
    const std::vector<std::uint32_t>& next = plan.parked_during(after + 1);
    return next.empty() ? no_segment : next.front();
  };
  const Label resumed = here();
  std::vector<std::uint32_t> missing;
  std::uint32_t at = following(segment);
  for (; at != no_segment && pickups_[at] == nullptr; at = following(at)) missing.push_back(at);
  Label next = at == no_segment ? finished_ : pickups_[at];
  for (; !missing.empty(); missing.pop_back()) {
    at = missing.back();
    continue_at(pickups_[at] = new_label());
    const Expr lanes = load(integer_type(32), parked_at(at), Memory::state);
    store(word(0), parked_at(at), Memory::state);
    set(active_, lanes);
    branch(is_zero(lanes), next, bodies_[at]);
    next = pickups_[at];
  }
  continue_at(resumed);
  return next;
}

void Emitter::emit_jump() {
  const Segment& segment = plan.segments[segment_];
  const bool is_uniform = plan.shape_of(step().guard).is_uniform();
  const Expr rest = running_ & ~lanes_;
  const Label onward = new_label();
  const Label taken = new_label();
  if (segment.taken > segment_) count_up_to(segment.end);
  if (!segment.falls_through) {
    go_to(taken);
  } else if (is_uniform) {
    branch(registers().read(step().guard), taken, onward);
  } else {
    branch(is_zero(segment.taken > segment_ ? rest : lanes_),
           segment.taken > segment_ ? taken : onward, segment.taken > segment_ ? onward : taken);
  }

  continue_at(taken);
  if (segment.taken > segment_) {
    advance(segment.taken, running_);
  } else {
    when(compare(LLVMIntSLE, get(budget_), word(1)), Odds::unlikely, [&] { emit_step(); });
    count_up_to(segment.end);
    set(budget_, get(budget_) - word(1));
    if (!is_uniform) park(segment_ + 1, rest);
    set(active_, is_uniform ? running_ : lanes_);
    go_to(bodies_[segment.taken]);
  }

  continue_at(onward);
  if (!segment.falls_through) return void(LLVMBuildUnreachable(Assembly::current().builder));
  if (segment.taken <= segment_) count_up_to(segment.end);
  const bool parts = !is_uniform && segment.taken > segment_ + 1;
  if (parts) park(segment.taken, lanes_);
  advance(segment_ + 1, parts ? rest : running_);
}

void Emitter::emit_exit() {
  count_up_to(position_ + 1);
  if (!plan.parked_during(segment_).empty() || step().guard != ir::always) {
    set_of_warp(offsetof(NativeWarp, live),
                of_warp(integer_type(32), offsetof(NativeWarp, live)) & ~lanes_);
  }
  if (step().guard == ir::always) return go_to(after_pause(segment_));
  const Label onward = new_label();
  const Expr rest = running_ & ~lanes_;
  branch(is_zero(rest), after_pause(segment_), onward);
  continue_at(onward);
  advance(segment_ + 1, rest);
}

std::uint32_t Emitter::add_exit(NativePoint point) {
  code_.exits.push_back(std::move(point));
  return static_cast<std::uint32_t>(code_.exits.size() - 1);
}

std::uint32_t Emitter::stop(NativePoint::Kind kind) {
  count_up_to(kind == NativePoint::leave ? position_ : position_ + 1);
  set_of_warp(offsetof(NativeWarp, active), running_);
  set_of_warp(offsetof(NativeWarp, budget), get(budget_));
  return add_exit({kind, false, position_, registers().save(plan.needed_at(segment_, position_)),
                   parkings(segment_)});
}

void Emitter::emit_step() {
  const std::uint32_t exit = stop(NativePoint::step);
  step().for_each_read([&](const ir::Value& value) { registers().to_row(value); });
  if (is_block_barrier(step())) {
    const Expr are_all =
        plan.is_full(segment_)
            ? integer(1, 1)
            : compare(LLVMIntEQ, running_, of_warp(integer_type(32), offsetof(NativeWarp, live)));
    when(are_all, Odds::likely, [&] {
      NativePoint point = code_.exits[exit];
      point.kind = NativePoint::barrier;
      set_of_warp(offsetof(NativeWarp, entry), word(entry_numbers_[segment_ + 1]));
      set_of_warp(offsetof(NativeWarp, exit), word(add_exit(std::move(point))));
      go_to(next_warp_);
    });
  }
  set_of_warp(offsetof(NativeWarp, exit), word(exit));
  go_to(stopped_);
}

void Emitter::leave_if(Expr condition) {
  when(condition, Odds::unlikely, [&] {
    set_of_warp(offsetof(NativeWarp, exit), word(stop(NativePoint::leave)));
    go_to(stopped_);
  });
}

void Emitter::call_handler() {
  const auto call = [&] {
    for (const ir::Value& source : step().sources()) {
      if (source.is_register) registers().to_row(source);
    }
    // One lane does for all, if all get the same.
    const auto is_shared = [&](const ir::Value& result) {
      return plan.shapes[result.index()].is_uniform();
    };
    const bool is_once =
        step().role() == ir::Role::computes && std::ranges::all_of(step().results(), is_shared);
    const Expr lanes = is_once ? lanes_ & (word(0) - lanes_) : lanes_;
    const bool polls = step().role() == ir::Role::accesses && step().may_poll();
    if (polls) set_of_warp(offsetof(NativeWarp, budget), get(budget_));

    std::array types{pointer_type(), pointer_type(), integer_type(32), integer_type(32)};
    std::array arguments{context_.ref(), state_.ref(), word(position_).ref(), lanes.ref()};
    const Expr passed = LLVMBuildCall2(
        Assembly::current().builder, LLVMFunctionType(integer_type(8), types.data(), 4, 0),
        of_block(pointer_type(), offsetof(NativeContext, call)).ref(), arguments.data(), 4, "");
    when(is_zero(passed), Odds::unlikely, [&] { go_to(faulted_); });
    if (polls) set(budget_, of_warp(integer_type(32), offsetof(NativeWarp, budget)));
    for (const ir::Value& result : step().results()) registers().from_row(result);
  };
  if (step().guard == ir::always) return call();
  when(~is_zero(lanes_), Odds::even, call);
}

}  // namespace cujit::sim::native
