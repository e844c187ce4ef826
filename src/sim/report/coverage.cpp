#include "sim/report/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/report/count_records.hpp"
#include "sim/report/output.hpp"

namespace cujit::sim {
namespace {

struct Score {
  void add(std::uint64_t hits) {
    ++found;
    hit += hits != 0 ? 1 : 0;
  }

  std::uint64_t found = 0;
  std::uint64_t hit = 0;
};

std::string first_of(const std::vector<std::string>& names) {
  return names.size() == 1 ? names[0] : fmt::format("{} and {} more", names[0], names.size() - 1);
}

}  // namespace

Coverage::Coverage(Ledger& ledger) {
  using enum Ledger::Kind;
  for (const auto& [key, hits] : sum_counts(ledger, line_hits)) {
    CountFields fields{key};
    File& file = files_[fields.text()];
    file.lines[fields.number()] += hits;
  }
  for (const auto& [key, hits] : sum_counts(ledger, function_hits)) {
    CountFields fields{key};
    File& file = files_[fields.text()];
    file.functions.push_back({std::string{fields.text()}, fields.number(), fields.number(), hits});
  }
  for (const auto& [key, hits] : sum_counts(ledger, branch_hits)) {
    CountFields fields{key};
    File& file = files_[fields.text()];
    file.branches[{fields.number(), fields.number(), fields.number()}] += hits;
  }
  for (auto& [path, file] : files_) merge_instances(file.functions);
  for (const auto& [key, unused] : sum_counts(ledger, textless_file)) {
    textless_files_.emplace_back(CountFields{key}.text());
  }
  for (const auto& [key, unused] : sum_counts(ledger, lineless_kernel)) {
    lineless_kernels_.push_back(plain_name(CountFields{key}.text()));
  }
}

/// Those of one name whose lines overlap are one function of the source; the rest are overloads.
void Coverage::merge_instances(std::vector<Function>& functions) {
  std::ranges::sort(functions, {}, [](const Function& f) { return std::tie(f.name, f.first); });
  std::vector<Function> merged;
  std::string_view name;
  for (const Function& function : functions) {
    const bool is_namesake = !merged.empty() && function.name == name;
    name = function.name;
    if (is_namesake && function.first <= merged.back().last) {
      merged.back().last = std::max(merged.back().last, function.last);
      merged.back().hits += function.hits;
    } else {
      merged.push_back(function);
      if (is_namesake) merged.back().name += fmt::format("@{}", function.first);
    }
  }
  std::ranges::sort(merged, {}, [](const Function& f) { return std::tie(f.first, f.name); });
  functions = std::move(merged);
}

std::string Coverage::lcov() const {
  std::string text;
  for (const auto& [path, file] : files_) {
    text += fmt::format("TN:\nSF:{}\n", path);
    Score functions;
    for (const Function& function : file.functions) {
      text += fmt::format("FN:{},{}\n", function.first, function.name);
    }
    for (const Function& function : file.functions) {
      text += fmt::format("FNDA:{},{}\n", function.hits, function.name);
      functions.add(function.hits);
    }
    text += fmt::format("FNF:{}\nFNH:{}\n", functions.found, functions.hit);
    Score branches;
    std::set<std::pair<std::uint64_t, std::uint64_t>> reached;
    for (const auto& [place, hits] : file.branches) {
      if (hits != 0) reached.emplace(std::get<0>(place), std::get<1>(place));
    }
    for (const auto& [place, hits] : file.branches) {
      const auto [line, column, arm] = place;
      const bool was_reached = reached.contains({line, column});
      text += fmt::format("BRDA:{},{},{},{}\n", line, column, arm,
                          was_reached ? std::to_string(hits) : "-");
      branches.add(hits);
    }
    text += fmt::format("BRF:{}\nBRH:{}\n", branches.found, branches.hit);
    Score lines;
    for (const auto& [line, hits] : file.lines) {
      text += fmt::format("DA:{},{}\n", line, hits);
      lines.add(hits);
    }
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.found, lines.hit);
  }
  return text;
}

std::vector<std::string> Coverage::summary() const {
  Score lines;
  Score functions;
  Score branches;
  for (const auto& [path, file] : files_) {
    for (const auto& [line, hits] : file.lines) lines.add(hits);
    for (const Function& function : file.functions) functions.add(function.hits);
    for (const auto& [place, hits] : file.branches) branches.add(hits);
  }
  std::vector<std::string> text{
      fmt::format("covered {} of {} lines, {} of {} functions and {} of {} branches", lines.hit,
                  lines.found, functions.hit, functions.found, branches.hit, branches.found)};
  if (!lineless_kernels_.empty()) {
    text.push_back(fmt::format("warning: the coverage lacks {}, compiled without -lineinfo",
                               first_of(lineless_kernels_)));
  }
  if (!textless_files_.empty()) {
    text.push_back(fmt::format(
        "warning: the coverage lacks {}, whose text is not on disk and was not seen being compiled",
        first_of(textless_files_)));
  }
  return text;
}

}  // namespace cujit::sim
