#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/check/async/hazards.hpp"
#include "sim/check/async/warp_clocks.hpp"

namespace cujit::sim::check {

/// Finds what a cluster's threads write and another proxy reads, with no proxy fence between:
/// shared memory for bulk copies and `wgmma`, and tensor maps.
class ProxyFences {
 public:
  ProxyFences(Hazards& hazards, unsigned blocks, std::uint64_t shared_bytes)
      : hazards_{hazards}, shared_bytes_{shared_bytes}, blocks_(blocks) {}

  /// `owner` is the rank of the block whose shared memory it is.
  void write(unsigned owner, const Site& site, const Access& access, WarpClocks::Moment now);
  /// `clock` is the issuing warp's.
  void issue(unsigned owner, const Site& site, const AsyncAccess& access,
             const WarpClocks::Clock& clock);
  void tensor_map(const Site& site, TensorMapEvent event, std::uint64_t address);

 private:
  /// The other proxy reads whole pieces of this size.
  static constexpr std::uint64_t piece_bytes = 16;
  static constexpr std::uint64_t page_pieces = 64;

  /// The last ordinary write to a piece, or one with no time.
  struct Write {
    WarpClocks::Moment moment;
    std::uint32_t location = 0;
    std::uint8_t warp = 0;
    std::uint8_t lane = 0;
    std::uint8_t size = 0;
    AccessKind kind = AccessKind::write;
    std::uint64_t block = 0;
  };
  /// Empty until a thread writes to it.
  using Page = std::vector<Write>;

  Hazards& hazards_;
  std::uint64_t shared_bytes_;
  std::vector<std::vector<Page>> blocks_;
  std::map<std::uint64_t, Site> changed_maps_;  // Since they were last acquired.
};

}  // namespace cujit::sim::check
