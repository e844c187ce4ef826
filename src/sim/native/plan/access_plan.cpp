#include "sim/native/plan/access_plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace cujit::sim::native {
namespace {

constexpr std::int64_t most_record_bytes = 16;

bool is_field(const Plan& plan, const ir::Instruction& step) {
  return step.opcode == Opcode::load && !step.may_poll() && step.guard == ir::always &&
         step.result_count == 1 && step.access.size >= 4 &&
         plan.shape_of(step.sources()[0]).kind != Shape::linear;
}

/// By offset: the loads from `first` on that could be made there.
std::map<std::int64_t, std::uint32_t> fields_from(const Plan& plan, std::uint32_t first,
                                                  std::uint32_t end) {
  const ir::Instruction& leader = plan.at(first);
  std::map<std::int64_t, std::uint32_t> fields;
  for (std::uint32_t position = first; position < std::min(end, first + 100); ++position) {
    const ir::Instruction& step = plan.at(position);
    if (step.role() != ir::Role::computes && (step.opcode != Opcode::load || step.may_poll()))
      break;
    if (is_field(plan, step) && step.sources()[0] == leader.sources()[0] &&
        step.symbol == leader.symbol && step.access.pack() == leader.access.pack() &&
        step.offset == static_cast<std::int32_t>(step.offset)) {
      fields.emplace(step.offset, position);
    }
    if (std::ranges::count(step.results(), leader.sources()[0]) != 0) break;
  }
  return fields;
}

void find_records(const Plan& plan, const Segment& segment,
                  std::map<std::uint32_t, AccessPlan::Record>& records) {
  for (std::uint32_t first = segment.begin; first < segment.end; ++first) {
    const ir::Instruction& step = plan.at(first);
    if (!is_field(plan, step) || records.contains(first) || plan.is_proven[first]) continue;
    auto fields = fields_from(plan, first, segment.end);
    std::erase_if(fields, [&](const auto& field) { return records.contains(field.second); });
    if (!fields.contains(step.offset)) continue;
    const std::int64_t size = step.access.size;
    std::int64_t low = step.offset;
    std::int64_t high = low + size;
    while (high - low < most_record_bytes && fields.contains(high)) high += size;
    while (high - low < most_record_bytes && fields.contains(low - size)) low -= size;
    for (std::int64_t offset = low; high - low > size && offset < high; offset += size) {
      records[fields[offset]] = {first, low, static_cast<unsigned>((high - low) / size)};
    }
  }
}

}  // namespace

AccessPlan::AccessPlan(const Plan& plan) {
  const std::vector<Segment>& segments = plan.segments;
  is_looked_up.resize(plan.shapes.size());
  std::set<std::pair<std::uint64_t, std::int64_t>> seen;
  for (const Instruction& instruction : plan.routine.code) {
    const ir::Instruction& step = *instruction.ir;
    bool is_data = step.opcode == Opcode::load;
    step.for_each_read([&](const ir::Value& value) { is_data |= is_looked_up[value.index()]; });
    for (const ir::Value& result : step.results()) {
      if (is_data && plan.shapes[result.index()].kind != Shape::linear)
        is_looked_up[result.index()] = true;
    }
    is_streamed.push_back(step.role() == ir::Role::accesses && window_of(step.access.space) == 0 &&
                          seen.emplace(step.sources()[0].bits, (step.offset + 64) >> 7U).second);
  }
  for (std::uint32_t index = 0; index < segments.size(); ++index) {
    if (segments[index].taken > index) continue;
    std::fill(is_streamed.begin() + segments[segments[index].taken].begin,
              is_streamed.begin() + segments[index].end, false);
  }
  for (const Segment& segment : segments) find_records(plan, segment, records);
}

}  // namespace cujit::sim::native
