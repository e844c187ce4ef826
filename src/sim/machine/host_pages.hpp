#pragma once

#include <cstdint>
#include <string>

namespace cujit::sim::machine {

/// The program's own memory behind cuMemHostRegister. A real driver pins it, so a GPU survives the
/// program's freeing it too early. Here, work must ask first whether it is still there.
class HostPages {
 public:
  /// Fails with CUDA_ERROR_INVALID_VALUE unless the host may do all that kernels will.
  HostPages(std::uint64_t base, std::uint64_t bytes, bool writable);

  /// False if any of it was unmapped, and mostly also if something else has its addresses by now.
  [[nodiscard]] bool are_intact() const;
  /// What to tell the user if not.
  [[nodiscard]] std::string describe_loss() const;
  /// Ends the registration. A graph that still names the memory can go on asking.
  void release();

 private:
  std::uint64_t base_;
  std::uint64_t bytes_;
  /// A page that this has locked, or 0. A new mapping at its address is not locked.
  std::uint64_t marked_page_ = 0;
};

}  // namespace cujit::sim::machine
