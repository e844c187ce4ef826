#include "sim/report/count_records.hpp"

#include <charconv>
#include <cstdio>

#include "sim/support/words.hpp"

namespace cujit::sim {

std::string count_key(std::initializer_list<std::string_view> fields) {
  std::string key;
  for (const std::string_view field : fields) key.append(field) += '\0';
  return key;
}

std::string_view CountFields::text() { return take_until(rest_, {"\0", 1}); }

std::uint32_t CountFields::number() {
  const std::string_view digits = text();
  std::uint32_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value);
  return value;
}

std::map<std::string_view, std::uint64_t> sum_counts(Ledger& ledger, Ledger::Kind kind) {
  std::map<std::string_view, std::uint64_t> sums;
  for (const Ledger::Record* record : ledger.records()) {
    if (record->kind == kind) sums[record->text()] += record->value;
  }
  return sums;
}

void pass_counts_on(Ledger& inner, Ledger& outer) {
  using enum Ledger::Kind;
  for (const Ledger::Kind kind :
       {line_hits, function_hits, branch_hits, counter, textless_file, lineless_kernel}) {
    for (const auto& [key, value] : sum_counts(inner, kind)) {
      if (outer.append({.kind = kind, .value = value}, key) != nullptr) continue;
      std::fputs("cujit sim: the run has more lines than can be counted\n", stderr);
      return outer.fail_run();
    }
  }
}

}  // namespace cujit::sim
