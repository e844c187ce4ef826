#include "sim/check/kernel/launch_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/exec/run/grid.hpp"

namespace cujit::sim::check {

std::string action_of(AccessKind kind, unsigned size) {
  constexpr std::array names{"read", "write", "atomic"};
  const char* const name = names[static_cast<std::size_t>(kind)];
  return size != 0 ? fmt::format("{}-byte {}", size, name) : fmt::format("asynchronous {}", name);
}

Party party_of(const LaunchView& view, std::string action, std::uint64_t block, unsigned thread,
               std::uint32_t location, const std::vector<std::uint32_t>& calls) {
  constexpr std::size_t most_lines = 8;
  const Launch& launch = view.launch();
  Party party{
      .action = std::move(action),
      .kernel = demangle(view.kernel().name),
      .by = Party::Thread{position_in(launch.grid, block), position_in(launch.block, thread)},
      .code = view.locate(location)};
  std::vector<SourceLine>& lines = party.code.source;
  for (std::size_t i = 0; i < calls.size() && lines.size() < most_lines; ++i) {
    for (SourceLine& line : view.locate(calls[i]).source) lines.push_back(std::move(line));
  }
  return party;
}

void LaunchFindings::flush(Reporter& reporter) {
  std::vector<Finding> merged;
  std::map<std::string, std::size_t> index_of;
  for (auto& [key, entry] : std::exchange(entries_, {})) {
    const auto [found, is_new] = index_of.try_emplace(entry.finding.key(), merged.size());
    if (is_new) merged.emplace_back(std::move(entry.finding)).count = 0;
    merged[found->second].count += entry.count;
  }
  std::multimap<Check, const Finding*> by_check;
  for (const Finding& finding : merged) by_check.emplace(finding.check, &finding);
  for (const auto& [check, finding] : by_check) reporter.add(*finding);
}

}  // namespace cujit::sim::check
