#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "sim/ledger/ledger.hpp"

/// How coverage and counters lie in the ledger.
namespace cujit::sim {

/// The text of a record. No field may hold a NUL.
std::string count_key(std::initializer_list<std::string_view> fields);

/// Reads a `count_key`, a field at a time. A field that it lacks is empty, or 0.
class CountFields {
 public:
  explicit CountFields(std::string_view key) : rest_{key} {}

  std::string_view text();
  std::uint32_t number();

 private:
  std::string_view rest_;
};

/// The records of one kind by their keys, with those of all processes added up.
std::map<std::string_view, std::uint64_t> sum_counts(Ledger& ledger, Ledger::Kind kind);

/// Gives the counts of a run to the run that it is a part of.
void pass_counts_on(Ledger& inner, Ledger& outer);

}  // namespace cujit::sim
