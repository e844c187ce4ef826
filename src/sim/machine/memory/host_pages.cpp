#include "sim/machine/memory/host_pages.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

void* page_of(std::uint64_t address) {
  return reinterpret_cast<void*>(address - address % page_size());
}

bool host_may_access(std::uint64_t address, std::uint64_t bytes, bool write) {
  const std::uint64_t end = address + bytes;
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return true;
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  char rights[5] = "";
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): Linux writes these numbers.
  while (std::fscanf(maps, "%" SCNx64 "-%" SCNx64 " %4s%*[^\n]", &from, &to, rights) == 3) {
    const bool allowed = rights[0] == 'r' && (!write || rights[1] == 'w');
    if (allowed && from <= address && address < to) address = to;
    if (address >= end) break;
  }
  std::fclose(maps);
  return address >= end;
}

// On Linux, msync without MS_SYNC does nothing but report this.
bool is_mapped(std::uint64_t address, std::uint64_t bytes) {
  return msync(page_of(address), address % page_size() + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

}  // namespace

HostPages::HostPages(std::uint64_t base, std::uint64_t bytes, bool writable)
    : base_{base}, bytes_{bytes} {
  require(host_may_access(base, bytes, writable));
  last_filled_ = filled_pages();
}

HostPages::Pages HostPages::filled_pages() const {
  // From the kernel's admin-guide/mm/pagemap. A file's page may be evicted at any time.
  constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62U;
  constexpr std::uint64_t file_or_shared = std::uint64_t{1} << 61U;
  std::array<std::uint64_t, Pages{}.size()> entries{};
  const std::uint64_t first = (base_ + page_size() - 1) / page_size();
  const std::uint64_t end =
      std::clamp((base_ + bytes_) / page_size(), first, first + entries.size());
  if (end == first) return {};
  const std::size_t size = (end - first) * sizeof entries[0];
  const int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (map < 0) return last_filled_;
  const ssize_t count =
      pread(map, entries.data(), size, static_cast<off_t>(first * sizeof entries[0]));
  close(map);
  if (count != static_cast<ssize_t>(size)) return last_filled_;
  Pages filled;
  for (std::size_t i = 0; i < end - first; ++i) {
    filled[i] = (entries[i] & present_or_swapped) != 0 && (entries[i] & file_or_shared) == 0;
  }
  return filled;
}

bool HostPages::are_intact() const {
  if (!is_mapped(base_, bytes_)) return false;
  if (!is_registered_) return true;
  const Pages filled = filled_pages();
  if ((last_filled_ & ~filled).any()) return false;
  last_filled_ = filled;
  return true;
}

std::string HostPages::describe_loss() const {
  return fmt::format(
      "the {} bytes of registered host memory at {:#x} were freed, unmapped or discarded; keep "
      "them until their last use and cuMemHostUnregister",
      bytes_, base_);
}

bool HostPages::fault(Context& user) const {
  if (user.error() != CUDA_SUCCESS) return false;
  tell_user("CUDA_ERROR_ILLEGAL_ADDRESS: " + describe_loss());
  user.poison(CUDA_ERROR_ILLEGAL_ADDRESS);
  return true;
}

void HostPages::fault_if_lost(Context& user) const {
  if (!are_intact() && fault(user)) notify(&MachineObserver::host_pages_lost, base_);
}

}  // namespace cujit::sim::machine
