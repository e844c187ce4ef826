#pragma once

#include <bitset>
#include <cstdint>
#include <string>

namespace cujit::sim::machine {

class Context;

/// The program's own memory behind cuMemHostRegister. A real driver pins it, so a GPU survives the
/// program's freeing it too early. Here, work must ask first whether it is still there. Asking
/// changes nothing about the pages. Needs the machine's lock.
class HostPages {
 public:
  /// Fails with CUDA_ERROR_INVALID_VALUE unless the host may do all that kernels will.
  HostPages(std::uint64_t base, std::uint64_t bytes, bool writable);

  /// False if any of it is unmapped, or if a page that had contents has none now, as in a later
  /// mapping at its address.
  [[nodiscard]] bool are_intact() const;
  /// What to tell the user if not.
  [[nodiscard]] std::string describe_loss() const;
  /// Says that, and faults the context whose work needs them. False if it has a fault already.
  bool fault(Context& user) const;
  /// Also tells the observers.
  void fault_if_lost(Context& user) const;
  /// Ends the registration. A graph that still names the memory can go on asking.
  void release() { is_registered_ = false; }

 private:
  /// A bit for each of the first whole pages; there are as many as one read tells of.
  using Pages = std::bitset<512>;

  /// Those that hold private contents, in memory or in swap.
  [[nodiscard]] Pages filled_pages() const;

  std::uint64_t base_;
  std::uint64_t bytes_;
  bool is_registered_ = true;
  mutable Pages last_filled_;
};

}  // namespace cujit::sim::machine
