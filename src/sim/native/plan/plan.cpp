#include "sim/native/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "sim/native/plan/ranges.hpp"

namespace cujit::sim::native {

Plan::Plan(const NativeRequest& request)
    : Flow{request.routine},
      request{request},
      shapes(function.registers.size()),
      is_proven{prove_accesses(*this, request)} {
  find_addresses();
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (function.registers[i].is_pinned) shapes[i].kind = Shape::varying;
  }
  for (bool is_settled = false; !is_settled;) {
    find_parking();
    is_settled = true;
    while (update_shapes()) is_settled = false;
    // What is left is only ever read before it is set.
    for (std::size_t i = 0; is_settled && i < shapes.size(); ++i) {
      if (shapes[i].kind != Shape::unset) continue;
      for (Shape& shape : shapes)
        shape.kind = shape.kind == Shape::unset ? Shape::varying : shape.kind;
      is_settled = false;
    }
  }
  choose_residents();
}

Shape Plan::shape_of(const ir::Value& value) const {
  if (value.is_register) return shapes[value.index()];
  return value.width == ir::Width::predicate ? Shape::uniform() : Shape::uniform(64, value.bits);
}

Shape Plan::shape_of_results(const ir::Instruction& step) const {
  if (is_stepped(step, function)) return {Shape::varying};
  std::vector<Shape> sources;
  for (const ir::Value& source : step.sources()) {
    if (sources.emplace_back(shape_of(source)).kind == Shape::unset) return {};
  }
  return shape_of_result(step, sources,
                         {request.program, function, request.specialisation,
                          makes_address[step.results()[0].index()]});
}

void Plan::find_addresses() {
  using enum Opcode;
  static constexpr Opcode carriers[] = {move, select, add, sub, mul, mad, shl};
  makes_address.resize(shapes.size());
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const auto mark = [&](const ir::Value& value) {
      if (!value.is_register || value.width != ir::Width::wide || makes_address[value.index()])
        return;
      has_changed = makes_address[value.index()] = true;
    };
    for (auto position = static_cast<std::uint32_t>(routine.code.size()); position-- > 0;) {
      const ir::Instruction& step = at(position);
      if (step.opcode == load || step.opcode == store) mark(step.sources()[0]);
      if (std::ranges::count(carriers, step.opcode) != 0 &&
          makes_address[step.results()[0].index()])
        step.for_each_read(mark);
    }
  }
}

bool Plan::diverges(const Segment& segment) const {
  const Shape guard = shape_of(last_of(segment).guard);
  return guard.kind != Shape::unset && !guard.is_uniform();
}

void Plan::find_parking() {
  const auto count = static_cast<std::uint32_t>(segments.size());
  // Lanes may be parked at a segment while any from this one up to it runs.
  std::vector<std::uint32_t> since(count, no_segment);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const auto park = [&](std::uint32_t at, std::uint32_t from) {
      if (from >= at || from >= since[at]) return;
      since[at] = from;
      has_changed = true;
    };
    parked_.assign(count, {});
    for (std::uint32_t at = 0; at < count; ++at) {
      for (std::uint32_t during = since[at]; during < at; ++during) parked_[during].push_back(at);
    }
    for (std::uint32_t index = 0; index < count; ++index) {
      const std::uint32_t taken = segments[index].taken;
      if (taken == no_segment) continue;
      const std::vector<std::uint32_t>& parked = parked_[index];
      if (taken > index) {
        if (diverges(segments[index]) || (!parked.empty() && parked.front() < taken))
          park(taken, index + 1);
        continue;
      }
      if (diverges(segments[index])) park(index + 1, taken);
      for (const std::uint32_t at : parked) park(at, taken);
    }
  }

  parked_live_.assign(count, RegisterSet{shapes.size()});
  const bool starts_full =
      function.is_kernel && request.specialisation.block.volume() % warp_size == 0;
  first_partial_ = starts_full ? count : 0;
  for (std::uint32_t index = count; index-- > 0;) {
    for (const std::uint32_t at : parked_[index]) parked_live_[index].add(segments[at].live);
    // While some lanes wait or give way, those that are parked may go on to their end.
    const Opcode last = last_of(segments[index]).opcode;
    const bool may_shed =
        last == Opcode::exit || last == Opcode::barrier || segments[index].taken <= index;
    if (may_shed && (diverges(segments[index]) || !parked_[index].empty())) {
      first_partial_ = std::min(first_partial_, index + 1);
    }
  }
  for (std::uint32_t index = count; index > 0 && index >= first_partial_; --index) {
    if (first_partial_ != count)
      first_partial_ = std::min(first_partial_, segments[index - 1].taken);
  }
}

bool Plan::update_shapes() {
  bool has_changed = false;
  for (std::uint32_t index = 0; index < segments.size(); ++index) {
    for (std::uint32_t position = segments[index].begin; position < segments[index].end;
         ++position) {
      const ir::Instruction& step = at(position);
      const Shape guard = shape_of(step.guard);
      if (step.result_count == 0 || guard.kind == Shape::unset) continue;
      const Shape computed = shape_of_results(step);
      for (const ir::Value& result : step.results()) {
        const bool splits = parked_live_[index].has(result.index()) ||
                            (keeps_others(step, result) && !guard.is_uniform());
        Shape& shape = shapes[result.index()];
        const Shape updated = splits ? Shape{Shape::varying} : either(shape, computed);
        has_changed |= updated != std::exchange(shape, updated);
      }
    }
  }
  return has_changed;
}

bool Plan::may_overflow(const ir::Instruction& step, const ir::Value& source) const {
  const bool extends = step.opcode == Opcode::mul_wide ||
                       (step.opcode == Opcode::convert && size_of(step.type) == 8);
  const Shape shape = shape_of(source);
  return extends && source.width == ir::Width::narrow && shape.kind == Shape::linear &&
         shapes[step.results()[0].index()].kind == Shape::linear &&
         !shape.differs_within(std::min(shape.known_bits, 31U));
}

std::vector<std::uint32_t> Plan::needed_at(std::uint32_t segment, std::uint32_t position) const {
  RegisterSet live = live_before(segment, position);
  live.add(parked_live_[segment]);
  std::vector<std::uint32_t> needed;
  live.for_each([&](std::uint32_t index) {
    // Outside these bounds nothing has set it, and another register may have its row.
    const Home& home = routine.homes[index];
    if (home.first <= position && position <= home.last) needed.push_back(index);
  });
  return needed;
}

/// Saving a register at each exit where it is live takes code, and memory takes time. So a register
/// stays out of memory if it meets few exits, or if a tight loop sets it.
void Plan::choose_residents() {
  constexpr unsigned most_exits = 1;
  constexpr unsigned most_exits_in_a_loop = 16;
  constexpr std::size_t most_carried_rows = 24;
  std::vector<unsigned> exits(shapes.size());
  std::vector<unsigned> allowed(shapes.size(), most_exits);
  // Of the last segment that leaves the code or ends a loop.
  std::uint32_t after_break = 0;
  for (std::uint32_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    for (std::uint32_t position = segment.begin; position < segment.end; ++position) {
      const ir::Instruction& step = at(position);
      const bool steps = is_stepped(step, function);
      const bool may_leave =
          (step.role() == ir::Role::jumps && segment.taken <= index) ||
          (step.role() == ir::Role::meets && !has_every_live_lane(index, step)) ||
          std::ranges::any_of(step.sources(),
                              [&](const ir::Value& source) { return may_overflow(step, source); });
      if (!steps && !may_leave) continue;
      for (const std::uint32_t live : needed_at(index, position)) exits[live] += steps ? 2 : 1;
      if (!steps) continue;
      after_break = index + 1;
      for (const ir::Value& result : step.results()) exits[result.index()] = UINT16_MAX;
    }
    if (segment.taken > index) continue;
    if (std::exchange(after_break, index + 1) > segment.taken) continue;
    const Segment& header = segments[segment.taken];
    std::vector<std::uint32_t> carried;
    for (std::uint32_t position = header.begin; position < segment.end; ++position) {
      for (const ir::Value& result : at(position).results()) carried.push_back(result.index());
    }
    const auto rows = std::ranges::count_if(carried, [&](std::uint32_t set) {
      return shapes[set].kind == Shape::varying && header.live.has(set);
    });
    for (const std::uint32_t set : carried) {
      const bool crowds =
          shapes[set].kind == Shape::varying && std::cmp_greater(rows, most_carried_rows);
      allowed[set] = crowds ? 0 : most_exits_in_a_loop;
    }
  }
  for (std::size_t i = 0; i < shapes.size(); ++i)
    is_resident.push_back(exits[i] > allowed[i] || function.registers[i].is_pinned);
}

}  // namespace cujit::sim::native
