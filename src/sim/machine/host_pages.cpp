#include "sim/machine/host_pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "sim/machine/failure.hpp"

namespace cujit::sim::machine {
namespace {

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(getpagesize()); }

void* page_of(std::uint64_t address) {
  return reinterpret_cast<void*>(address - address % page_bytes());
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

// On Linux, msync without MS_SYNC does nothing but report these two conditions.

bool is_mapped(std::uint64_t address, std::uint64_t bytes) {
  return msync(page_of(address), address % page_bytes() + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

bool is_locked(std::uint64_t address) {
  return msync(page_of(address), 1, MS_INVALIDATE) != 0 && errno == EBUSY;
}

}  // namespace

HostPages::HostPages(std::uint64_t base, std::uint64_t bytes, bool writable)
    : base_{base}, bytes_{bytes} {
  require(host_may_access(base, bytes, writable));
  // Only a whole page is sure to be no other registration's, and the program's own lock is its own.
  const std::uint64_t page = (base + page_bytes() - 1) / page_bytes() * page_bytes();
  if (page + page_bytes() > base + bytes || is_locked(page)) return;
  // Under a sanitizer, mlock succeeds and does nothing.
  if (mlock(page_of(page), 1) == 0 && is_locked(page)) marked_page_ = page;
}

bool HostPages::are_intact() const {
  return is_mapped(base_, bytes_) && (marked_page_ == 0 || is_locked(marked_page_));
}

std::string HostPages::describe_loss() const {
  return fmt::format(
      "the {} bytes of registered host memory at {:#x} were freed, unmapped or unlocked; keep them "
      "until "
      "their last use and cuMemHostUnregister",
      bytes_, base_);
}

void HostPages::release() {
  if (marked_page_ != 0) munlock(page_of(std::exchange(marked_page_, 0)), 1);
}

}  // namespace cujit::sim::machine
