#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <span>
#include <unordered_map>
#include "sim/check/finding.hpp"
#include "sim/check/history.hpp"
#include "sim/check/written_bytes.hpp"

namespace cujit::sim::check {

/// An allocation's place and name.
struct Label {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  std::string name{};       ///< A variable's, or empty.
  const char* memory = "";  ///< "device", "pinned host", "shared"

  /// "offset 4 of tile (256 bytes of shared memory)"
  [[nodiscard]] std::string describe(std::uint64_t address) const;
};

/// Of `labels`, which are in order of address, the last that starts at or below `address`.
const Label& label_at(std::span<const Label> labels, std::uint64_t address);

/// What the checks know of one allocation.
struct Region : Label {
  /// The last task of a chain to use it.
  struct User {
    Moment moment;
    Party party;
    std::uint64_t address = 0;
  };

  explicit Region(Label label) : Label{std::move(label)}, written{size}, history{size} {}

  bool host_can_poll = false;
  bool can_be_restored = true;  ///< Whether a launch on trial may write to it.
  bool tracks_writes = true;    ///< If not, all of it counts as written.
  std::atomic<bool> is_freed = false;
  HostStack allocated_by;

  /// Guards the rest, except during a trial. Nothing else is locked while it is held.
  std::mutex mutex;
  WrittenBytes written;
  History history;
  Moment birth;       ///< For memory that is allocated in stream order.
  WorkClock signals;  ///< What a task comes to follow by polling a flag in it.
  std::map<std::uint32_t, User> users;
};

/// All allocations, and those that were freed until their address is used again. Any thread may
/// call it.
class Regions {
 public:
  struct Neighbour {
    Label label;
    bool is_freed = false;
    HostStack freed_by{};
  };

  void add(std::shared_ptr<Region> region);
  /// Gives null if there is none at `base`.
  std::shared_ptr<Region> remove(std::uint64_t base, const HostStack& freed_by);
  /// The live one that holds `address`, or null.
  std::shared_ptr<Region> find(std::uint64_t address) const;
  /// The one that a stray address was most likely meant for, if any is near.
  std::optional<Neighbour> nearest(std::uint64_t address) const;

  /// A kind of copy, and its caller.
  using OriginKey = std::pair<std::uint32_t, HostStack>;
  /// The number of a place that uses memory.
  std::uint32_t origin_number(const OriginKey& key, const Party& party);
  /// The first of as many numbers as a kernel has locations.
  std::uint32_t reserve_origins(std::size_t count);
  /// Of the calls for one of those, the one of the lowest `rank` says what it is.
  template <class Describe>
  void describe_origin(std::uint32_t number, std::uint64_t rank, const Describe& describe) {
    const std::lock_guard lock{mutex_};
    if (Origin& origin = origins_[number]; rank < origin.rank) origin = {describe(), rank};
  }
  /// The finding for a conflict in `region` with a `later` access.
  Finding explain(const Region& region, const History::Conflict& conflict, Party later) const;

 private:
  struct Entry : Neighbour {
    std::shared_ptr<Region> live;
  };

  struct Origin {
    Party party;
    std::uint64_t rank = UINT64_MAX;
  };

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::map<OriginKey, std::uint32_t> origin_numbers_;
  std::unordered_map<std::uint32_t, Origin> origins_;
  std::uint32_t next_origin_ = 0;
};

/// What all the parts of the checker share.
struct Checks {
  Reporter reporter;
  Regions regions{};

  [[nodiscard]] bool has(Check check) const { return reporter.settings.has(check); }
  /// Notes that `work` uses `region`, for its free to be checked against, and checks that it
  /// follows the allocation.
  void add_user(Region& region, const Work& work, Party party, std::uint64_t address);
  /// The finding for an access that is in no allocation.
  [[nodiscard]] Finding explain_stray(Party party, std::uint64_t address, std::uint64_t size) const;
};

}  // namespace cujit::sim::check
