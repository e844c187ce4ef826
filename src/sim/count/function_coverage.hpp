#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/count/source_files.hpp"
#include "sim/count/tallies.hpp"
#include "sim/exec/program.hpp"

namespace cujit::sim::count {

/// What the probes of one PTX function say of the lines, functions and branches of the source.
class FunctionCoverage {
 public:
  /// Enters them all in the ledger, with no hits.
  FunctionCoverage(const Program& program, std::size_t function, const SourceFiles& files);

  /// Adds a launch's counts.
  void record(std::span<const std::uint64_t> slots) const;

  /// One copy of a line, a function or an arm of a branch.
  struct Item {
    Tally* tally = nullptr;
    std::vector<std::uint32_t> slots{};
    /// If so, the first slot that is not 0 gives its hits; else the highest does.
    bool is_entered = false;
  };

 private:
  std::vector<Item> items_;
};

}  // namespace cujit::sim::count
