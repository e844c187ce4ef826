#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/check/async/hazards.hpp"
#include "sim/check/async/warp_clocks.hpp"

namespace cujit::sim::check {

/// Finds uses of a block's shared memory, by others of its cluster, that may come before it has
/// started or after it has left.
class BlockLives {
 public:
  /// One block's use of another's memory.
  struct Visit {
    Site site;
    const char* action = "";
    std::uint64_t address = 0;
  };

  BlockLives(Hazards& hazards, const WarpClocks& clocks, unsigned blocks, unsigned block_warps,
             unsigned block_threads)
      : hazards_{hazards},
        clocks_{clocks},
        block_warps_{block_warps},
        lives_(blocks, {.threads = block_threads}) {}

  // `owner` is a rank, and `warp` counts through the cluster.
  void visit(unsigned owner, unsigned warp, const Visit& visit);
  /// One that goes on until `end_copy`.
  void begin_copy(unsigned owner, unsigned warp, const Visit& visit);
  void end_copy(unsigned owner, const Visit& visit, WarpClocks::Moment moment);
  void exit(unsigned rank, const Site& site);

 private:
  struct Life {
    unsigned threads = 0;  ///< That have not exited.
    Site last_exit{};
    std::map<std::uint32_t, std::pair<std::uint32_t, Visit>>
        latest{};  ///< By actor, with its time.
    /// By the location of their instruction: how many copies go on, and one of them.
    std::map<std::uint32_t, std::pair<std::uint64_t, Visit>> copies{};
  };

  void check_presence(unsigned owner, unsigned warp, const Visit& visit);
  void report_leaving(const Life& life, const Visit& visit, bool is_past);

  Hazards& hazards_;
  const WarpClocks& clocks_;
  unsigned block_warps_;
  std::vector<Life> lives_;
};

}  // namespace cujit::sim::check
