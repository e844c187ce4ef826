// The first line is a list of budgets. Each later one is a record of the ledger, whose first byte
// gives its kind and in which `|` ends a field. All of it is also read as an index of saved
// sources.

#include <algorithm>
#include <stdexcept>

#include "fuzz/fuzzer.hpp"
#include "sim/origin/saved_sources.hpp"
#include "sim/report/report.hpp"
#include "sim/support/words.hpp"

void fuzz(std::string_view input) {
  using namespace cujit::sim;
  SavedSources::Index index;
  SavedSources{"/sources"}.read_index(input, index);

  Config config;
  config.devices = 0;
  config.has_counters = true;
  config.coverage_file = "/dev/null";
  try {
    config.budgets = Budget::parse(take_until(input, "\n"));
  } catch (const std::invalid_argument&) {
    config.budgets = Budget::parse("k*:instructions=1");
  }
  for (const Budget& budget : config.budgets) {
    require(Budget::parse(budget.text()).at(0).text() == budget.text());
  }

  const auto ledger = Ledger::create(false);
  while (!input.empty()) {
    std::string line{take_until(input, "\n")};
    if (line.empty()) continue;
    std::ranges::replace(line, '|', '\0');
    const auto kind = static_cast<Ledger::Kind>(static_cast<unsigned>(Ledger::Kind::line_hits) +
                                                static_cast<unsigned char>(line[0]) % 6U);
    ledger->append({.kind = kind, .value = line.size() % 4}, std::string_view{line}.substr(1));
  }
  enforce_budgets(*ledger, config);
  require(!count_lines(*ledger, config).empty() && !report_json(*ledger, config, 0).empty());
  require(write_outputs(*ledger, config, 0));
}
