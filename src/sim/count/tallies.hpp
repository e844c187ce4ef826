#pragma once

#include <cstdint>
#include <string>

#include "sim/ledger/ledger.hpp"

namespace cujit::sim::count {

/// Inlining is followed this far, which bounds the time that any PTX takes.
inline constexpr unsigned deepest_inlining = 256;

/// A number in the ledger. It takes room there from the first `add`, even of 0.
class Tally {
 public:
  Tally(Ledger::Kind kind, const std::string& key) : kind_{kind}, key_{&key} {}
  void add(std::uint64_t amount);

 private:
  Ledger::Kind kind_;
  const std::string* key_;
  Ledger::Record* record_ = nullptr;
};

/// This process's one for a `count_key`. It needs the machine's lock.
Tally& tally_of(Ledger::Kind kind, std::string key);

}  // namespace cujit::sim::count
