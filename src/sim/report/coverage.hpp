#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/ledger/ledger.hpp"

namespace cujit::sim {

/// How many threads reached each line, function and branch of a run. It points into the ledger.
class Coverage {
 public:
  explicit Coverage(Ledger& ledger);

  /// A tracefile, as `man geninfo` describes it.
  [[nodiscard]] std::string lcov() const;
  /// The totals, and a warning for what had to be left out.
  [[nodiscard]] std::vector<std::string> summary() const;

 private:
  struct Function {
    std::string name;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint64_t hits = 0;
  };
  struct File {
    std::map<std::uint32_t, std::uint64_t> lines;
    std::vector<Function> functions;
    /// By line, column and arm. Arms 2n and 2n + 1 belong together.
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint64_t> branches;
  };

  static void merge_instances(std::vector<Function>& functions);

  std::map<std::string_view, File> files_;
  std::vector<std::string> textless_files_;
  std::vector<std::string> lineless_kernels_;
};

}  // namespace cujit::sim
