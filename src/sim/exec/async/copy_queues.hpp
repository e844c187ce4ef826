#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <variant>
#include <vector>

#include "sim/exec/async/mbarrier_object.hpp"
#include "sim/exec/async/transfer.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim {

/// One `cp.async` of some lanes of a warp.
struct SmallCopy {
  Site site;  ///< Its lanes are those that have not waited for it.
  std::uint8_t size = 0;
  std::array<std::uint8_t, warp_size> read{};  ///< The rest of `size` is zeros.
  std::array<std::byte*, warp_size> from;
  Row<std::uint64_t> source;
  Row<std::uint32_t> destination;

  // The queue's own.
  Row<std::uint32_t> group;
  LaneMask unlanded = 0;
  std::uint64_t number = 0;
};

/// The copies that a block has in flight. Each moves its bytes as late as the ISA allows, so that a
/// kernel that does not wait for one gets a wrong answer.
class CopyQueues {
 public:
  CopyQueues(Block& block, Observer* observer) : block_{block}, observer_{observer} {}

  void clear();
  /// The block has exited, so its stores land.
  void finish();
  /// For a block that can do nothing else: lands a copy. False if it has none.
  bool land_one();

  void add(const SmallCopy& copy);
  /// One that is waited for by its group.
  void add_store(Transfer transfer);
  /// One that counts its bytes on the `mbarrier` at an address in this block.
  void add_signalling(Transfer transfer, std::uint32_t barrier);
  /// The lanes arrive on that `mbarrier` once their `cp.async` so far have landed.
  void add_arrival(const Site& site, std::uint32_t barrier);
  /// Completes the oldest copy that the current phase of `barrier` lacks. False if there is none.
  bool complete_one_for(Mbarrier barrier);

  void commit(const Site& site, bool is_bulk);
  /// Each completes all but the `newest` groups of the lanes.
  void wait_for_small(const Site& site, std::uint32_t newest);
  void wait_for_stores(const Site& site, std::uint32_t newest, bool only_reads);

 private:
  struct Store {
    Transfer transfer;
    std::uint32_t group = 0;
    bool is_read = false;  ///< Whether its thread has waited for that.
    bool has_landed = false;
  };
  struct OfWarp {
    Row<std::uint32_t> small_groups{};  ///< How many each lane has committed.
    Row<std::uint32_t> bulk_groups{};
    std::deque<SmallCopy> small;
    std::deque<Store> stores;
  };
  struct LateArrival {
    Site site;
    std::uint64_t follows = 0;  ///< The small copies up to this number.
  };
  using Signal = std::variant<Transfer, LateArrival>;

  OfWarp& of_warp(unsigned warp);
  void land(SmallCopy& copy, LaneMask lanes);
  void end(SmallCopy& copy, LaneMask lanes);
  void end(Store& store, bool only_reads);
  void complete(Signal signal, Mbarrier barrier);
  void complete_first(std::map<std::uint32_t, std::deque<Signal>>::iterator queue);
  void add_signal(Signal signal, std::uint32_t barrier);
  template <class Tell>
  void tell_sides(const SmallCopy& copy, LaneMask lanes, const Tell& tell);
  template <class Tell>
  void tell_sides(const Transfer& transfer, const Tell& tell);

  Block& block_;
  Observer* observer_;
  std::deque<OfWarp> warps_;                             // Empty until a warp copies.
  std::map<std::uint32_t, std::deque<Signal>> signals_;  // No queue is empty.
  std::size_t signal_weight_ = 0;
  std::uint64_t small_copies_ = 0;
  std::vector<AsyncAccess::Range> ranges_;
};

}  // namespace cujit::sim
