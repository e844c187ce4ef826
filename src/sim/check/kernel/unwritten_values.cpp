#include "sim/check/kernel/unwritten_values.hpp"

#include <algorithm>

#include "sim/exec/run/warp.hpp"

namespace cujit::sim::check {
namespace {

using ir::Opcode;

/// The lanes in which source `index` alone gives the result, if it is known.
LaneMask decided_by(const Instruction& instruction, const Lanes& lanes, std::size_t index) {
  const ir::Instruction& operation = *instruction.ir;
  const auto combines = [&](ir::Combination how) {
    return operation.opcode == Opcode::combine && operation.as<ir::Combination>() == how &&
           index == 2;
  };
  const bool is_and = operation.opcode == Opcode::and_ || combines(ir::Combination::and_);
  if (!is_and && operation.opcode != Opcode::or_ && !combines(ir::Combination::or_)) return 0;
  const Slot slot = instruction.operands[operation.result_count + index];
  const ir::Width width = operation.sources()[index].width;
  if (width == ir::Width::predicate) return is_and ? ~lanes.predicate(slot) : lanes.predicate(slot);
  if (!is_and || width == ir::Width::wide) return 0;
  return lanes_where([&](unsigned lane) { return lanes.row<std::uint32_t>(slot)[lane] == 0; });
}

}  // namespace

void UnwrittenValues::report(Load& load, AccessKind kind) {
  if (std::exchange(load.is_reported, true)) return;
  constexpr const char* summary = "read of memory that nothing wrote";
  const Site& site = load.site;
  findings_.add({summary, site.location, 0}, [&] {
    return Finding{
        Check::uninit,
        summary,
        label_at(load.labels, load.address).describe(load.address),
        {party_of(view_, action_of(kind, load.size), site.block,
                  site.warp * warp_size + first_lane(site.lanes), site.location, load.calls)}};
  });
}

void UnwrittenValues::report(const Site& site, AccessKind kind, unsigned size, unsigned lane,
                             std::uint64_t address, std::span<const Label> labels) {
  Load load{{site.block, site.warp, lane_bit[lane], site.location},
            size,
            address,
            labels,
            view_.call_stack()};
  report(load, kind);
}

void UnwrittenValues::read(const Site& site, const Access& access, LaneMask lanes,
                           std::span<const Label> labels) {
  sim::Warp& running = view_.running();
  const ir::Instruction& instruction = *running.pc[-1].ir;
  if (instruction.opcode != Opcode::load) {
    return for_each_lane(lanes, [&](unsigned lane) {
      report(site, access.kind, access.size, lane, access.addresses[lane], labels);
    });
  }
  Causes causes{};
  for_each_lane(lanes, [&](unsigned lane) {
    causes[lane] = &(loads_[{site.location, site.warp * warp_size + lane}] = {
                         {site.block, site.warp, lane_bit[lane], site.location},
                         access.size,
                         access.addresses[lane],
                         labels,
                         view_.call_stack()});
  });
  assign(warps_[site.warp], instruction.results(), causes, lanes);
  running.follow();
}

void UnwrittenValues::escape(AccessKind kind, std::uint64_t address, std::uint64_t bytes) {
  const auto first = stored_.lower_bound(address);
  const auto last = stored_.lower_bound(address + bytes);
  for (auto byte = first; kind != AccessKind::write && byte != last; ++byte) report(*byte->second);
  if (kind != AccessKind::read) stored_.erase(first, last);
}

void UnwrittenValues::access(const Site& site, const Access& access) {
  sim::Warp& running = view_.running();
  if (stored_.empty() && !running.is_followed()) return;
  const ir::Instruction& instruction = *running.pc[-1].ir;
  const bool loads = instruction.opcode == Opcode::load;
  const bool stores = instruction.opcode == Opcode::store;
  const bool is_own =
      access.space == Space::local ||
      (access.space == Space::shared && (access.owner == own_block || access.owner == site.block));
  const auto key_of = [&](unsigned lane) {
    const std::uint64_t thread = site.warp * warp_size + lane;
    return access.addresses[lane] + (access.space == Space::local ? (thread + 1) << 32U : 0);
  };
  if (is_own && !loads && !stored_.empty())
    for_each_lane(site.lanes,
                  [&](unsigned lane) { escape(access.kind, key_of(lane), access.size); });
  if (!stores && !(loads && is_own)) return;

  Warp& warp = warps_[site.warp];
  const std::span values = loads ? instruction.results() : instruction.sources().subspan(1);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t size = access.size / values.size();
    Causes found{};
    const Causes* const causes = stores ? causes_of(warp, values[index]) : nullptr;
    if (causes != nullptr && !is_own) use(*causes, site.lanes);
    for_each_lane(is_own ? site.lanes : 0, [&](unsigned lane) {
      const std::uint64_t key = key_of(lane) + index * size;
      if (loads) {
        const auto byte = stored_.lower_bound(key);
        if (byte != stored_.end() && byte->first < key + size) found[lane] = byte->second;
      } else if (causes != nullptr && (*causes)[lane] != nullptr) {
        for (std::uint64_t byte = key; byte < key + size; ++byte) stored_[byte] = (*causes)[lane];
      }
    });
    if (found == Causes{}) continue;
    assign(warp, values.subspan(index, 1), found, site.lanes);
    running.follow();
  }
}

void UnwrittenValues::use(const Causes& causes, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    if (causes[lane] != nullptr) report(*causes[lane]);
  });
}

const UnwrittenValues::Causes* UnwrittenValues::causes_of(const Warp& warp,
                                                          const ir::Value& value) const {
  if (!value.is_register) return nullptr;
  const auto found = warp.registers.find({view_.running().frame, value.index()});
  return found != warp.registers.end() ? &found->second : nullptr;
}

void UnwrittenValues::assign(Warp& warp, std::span<const ir::Value> results, const Causes& causes,
                             LaneMask lanes) {
  const bool is_clean = causes == Causes{};
  for (const ir::Value& result : results) {
    if (!result.is_register || (is_clean && causes_of(warp, result) == nullptr)) continue;
    const auto entry = warp.registers.try_emplace({view_.running().frame, result.index()}).first;
    for_each_lane(lanes, [&](unsigned lane) { entry->second[lane] = causes[lane]; });
    if (entry->second == Causes{}) warp.registers.erase(entry);
  }
}

UnwrittenValues::Causes UnwrittenValues::combine(const Warp& warp, const Instruction& instruction,
                                                 const Lanes& lanes) const {
  const ir::Instruction& operation = *instruction.ir;
  const std::span sources = operation.sources();
  Causes result{};
  LaneMask open = lanes.mask;
  if (std::ranges::none_of(sources,
                           [&](const ir::Value& source) { return causes_of(warp, source); }))
    return result;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Causes* const causes = causes_of(warp, sources[index]);
    const LaneMask known =
        lanes_where([&](unsigned lane) { return causes == nullptr || (*causes)[lane] == nullptr; });
    open &= ~(known & decided_by(instruction, lanes, index));
  }
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Causes* const causes = causes_of(warp, sources[index]);
    LaneMask matters = causes != nullptr ? open : 0;
    if (operation.opcode == Opcode::select && index < 2)
      matters &= lanes.predicate(instruction.operands[3]) ^ (index == 0 ? 0 : all_lanes);
    for_each_lane(matters, [&](unsigned lane) {
      if (result[lane] == nullptr) result[lane] = (*causes)[lane];
    });
  }
  return result;
}

void UnwrittenValues::forget_dead(Warp& warp, const Instruction& next, LaneMask lanes) const {
  const Frame* const frame = view_.running().frame;
  const auto position = static_cast<std::size_t>(&next - frame->routine->code.data());
  for (auto entry = warp.registers.lower_bound({frame, 0});
       entry != warp.registers.end() && entry->first.first == frame;) {
    const std::vector<Home>& homes = frame->routine->homes;
    // A frame may since have gone to another function.
    if (entry->first.second < homes.size() && position <= homes[entry->first.second].last) {
      ++entry;
      continue;
    }
    for_each_lane(lanes, [&](unsigned lane) { entry->second[lane] = nullptr; });
    entry = entry->second == Causes{} ? warp.registers.erase(entry) : std::next(entry);
  }
}

bool UnwrittenValues::step(const Site& site, const Instruction& instruction, const Lanes& lanes) {
  Warp& warp = warps_[site.warp];
  const ir::Instruction& operation = *instruction.ir;
  forget_dead(warp, instruction, site.lanes);
  if (const Causes* const guard = causes_of(warp, operation.guard)) use(*guard, site.lanes);
  // These only name the registers of the next instruction.
  if (operation.opcode == Opcode::warpgroup_touch || operation.opcode == Opcode::warpgroup_rename) {
    return true;
  }
  if (operation.role() == ir::Role::computes) {
    assign(warp, operation.results(), combine(warp, instruction, lanes), lanes.mask);
    return !warp.registers.empty();
  }
  const bool shuffles = operation.opcode == Opcode::shuffle;
  // What becomes of a stored value depends on where it goes, which `access` sees.
  const std::size_t count = operation.opcode == Opcode::store ? 1 : operation.sources().size();
  for (std::size_t index = 0; index < count; ++index) {
    const Causes* const causes = causes_of(warp, operation.sources()[index]);
    if (shuffles && index == 1) {
      for_each_lane(lanes.mask, [&](unsigned lane) {
        warp.offered[lane] = causes != nullptr ? (*causes)[lane] : nullptr;
      });
    } else if (causes != nullptr) {
      use(*causes, lanes.mask);
    }
  }
  assign(warp, operation.results(), {}, lanes.mask);
  return shuffles || !warp.registers.empty();
}

void UnwrittenValues::shuffle(const Site& site, const std::uint32_t* origins) {
  sim::Warp& running = view_.running();
  if (!running.is_followed()) return;
  Warp& warp = warps_[site.warp];
  Causes causes{};
  for_each_lane(site.lanes, [&](unsigned lane) { causes[lane] = warp.offered[origins[lane]]; });
  assign(warp, running.pc[-1].ir->results().first(1), causes, site.lanes);
}

}  // namespace cujit::sim::check
