#include "sim/count/tallies.hpp"

#include <map>
#include <memory>
#include <utility>
#include "sim/machine/failure.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::count {

void Tally::add(std::uint64_t amount) {
  if (record_ == nullptr) record_ = machine::ledger().append({.kind = kind_}, *key_);
  if (record_ != nullptr) return Ledger::add(record_->value, amount);
  static bool has_told = false;
  if (!std::exchange(has_told, true))
    machine::tell_user("the run has more lines than can be counted");
  machine::ledger().fail_run();
}

Tally& tally_of(Ledger::Kind kind, std::string key) {
  static auto& all = *new std::map<std::pair<Ledger::Kind, std::string>, std::unique_ptr<Tally>>;
  auto& [name, tally] = *all.try_emplace({kind, std::move(key)}).first;
  if (!tally) tally = std::make_unique<Tally>(kind, name.second);
  return *tally;
}

}  // namespace cujit::sim::count
