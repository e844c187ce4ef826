#include "sim/check/finding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/report/output.hpp"

namespace cujit::sim::check {
namespace {

std::string show(const Dim3& at) { return fmt::format("({},{},{})", at.x, at.y, at.z); }

std::string place_of(const Party& party) {
  return fmt::format("{}", fmt::join(party.places(), ", from "));
}

std::string text_of(const Finding& finding) {
  std::string text = fmt::format("{}: {} ({} time{})", name_of(finding.check), finding.summary,
                                 finding.count, finding.count == 1 ? "" : "s");
  const std::string& kernel = finding.parties.front().kernel;
  const bool is_one_kernel = std::ranges::all_of(finding.parties, [&](const Party& party) {
    return party.kernel == kernel || party.kernel.empty();
  });
  if (is_one_kernel && !kernel.empty()) text += "\n  in " + kernel;
  if (!finding.address.empty()) text += "\n  at " + finding.address;
  for (const Party& party : finding.parties) {
    text += "\n  " + party.action;
    if (!is_one_kernel && !party.kernel.empty()) text += " in " + party.kernel;
    if (party.by) {
      text += fmt::format(" by block {}, thread {}", show(party.by->block), show(party.by->thread));
    }
    if (party.stream != 0) text += fmt::format(" on stream {}", party.stream);
    const std::string place = party.code.ptx_line != 0 ? party.code.to_string() : place_of(party);
    if (!place.empty()) text += " at " + place;
  }
  return text;
}

std::string json_of(const Party& party) {
  std::vector<std::string> places = party.places();
  std::ranges::transform(places, places.begin(), json_string);
  std::string json =
      fmt::format(R"({{"action":{},"at":[{}])", json_string(party.action), fmt::join(places, ","));
  if (!party.kernel.empty()) json += R"(,"kernel":)" + json_string(party.kernel);
  if (party.by) {
    const auto& [block, thread] = *party.by;
    json += fmt::format(R"(,"block":[{},{},{}],"thread":[{},{},{}])", block.x, block.y, block.z,
                        thread.x, thread.y, thread.z);
  }
  if (party.stream != 0) json += fmt::format(R"(,"stream":{})", party.stream);
  return json + '}';
}

std::string json_of(const Finding& finding) {
  std::string json = fmt::format(R"({{"check":"{}","summary":{})", name_of(finding.check),
                                 json_string(finding.summary));
  if (!finding.address.empty()) json += R"(,"address":)" + json_string(finding.address);
  std::string kernel;
  std::vector<std::string> accesses;
  for (const Party& party : finding.parties) {
    if (kernel.empty()) kernel = party.kernel;
    accesses.push_back(json_of(party));
  }
  if (!kernel.empty()) json += R"(,"kernel":)" + json_string(kernel);
  return json + fmt::format(R"(,"accesses":[{}]}})", fmt::join(accesses, ","));
}

}  // namespace

std::vector<std::string> Party::places() const {
  if (code.ptx_line == 0) return caller.places();
  if (code.source.empty()) return {code.to_string()};
  std::vector<std::string> lines;
  lines.reserve(code.source.size());
  for (const auto& [file, line] : code.source) lines.push_back(fmt::format("{}:{}", file, line));
  return lines;
}

std::string Finding::key() const {
  std::vector<std::string> places;
  places.reserve(parties.size());
  for (const Party& party : parties) places.push_back(party.kernel + '\n' + place_of(party));
  std::ranges::sort(places);
  return fmt::format("{}\n{}\n{}", name_of(check), summary, fmt::join(places, "\n"));
}

bool Reporter::suppress(const Finding& finding) const {
  if (settings.suppressions.empty()) return false;
  std::vector<std::string> texts{finding.address};
  for (const Party& party : finding.parties) {
    texts.push_back(party.kernel);
    for (std::string& place : party.places()) texts.push_back(std::move(place));
  }
  bool is_suppressed = false;
  for (const Suppression& rule : settings.suppressions) {
    const auto matches = [&](const std::string& text) { return rule.matches(text); };
    if (rule.check.value_or(finding.check) == finding.check &&
        std::ranges::any_of(texts, matches)) {
      matched_(rule);
      is_suppressed = true;
    }
  }
  return is_suppressed;
}

void Reporter::add(const Finding& finding) {
  // Each time, since a rule may name the address, which the key leaves out.
  if (suppress(finding)) return;
  const std::string key = finding.key();
  const std::lock_guard lock{mutex_};
  const auto [entry, is_new] = seen_.try_emplace(key);
  Seen& seen = entry->second;
  seen.count += finding.count;
  record_(key, is_new ? json_of(finding) : "", finding.count);
  if (!is_new) return;
  seen.heading = fmt::format("{} at {}", name_of(finding.check), place_of(finding.parties.front()));
  seen.printed = finding.count;
  print_(text_of(finding));
}

void Reporter::print_totals() {
  const std::lock_guard lock{mutex_};
  for (const auto& [key, seen] : seen_) {
    if (seen.count == seen.printed) continue;
    print_(fmt::format("the finding of {} came up {} times in all", seen.heading, seen.count));
  }
}

}  // namespace cujit::sim::check
