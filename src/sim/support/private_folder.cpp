#include "sim/support/private_folder.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "sim/support/words.hpp"

namespace cujit::sim {
namespace {

constexpr std::size_t shard_digits = 2;
constexpr std::uint64_t block_bytes = 4096;
constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;

bool is_trusted(const OpenFile& folder) {
  const auto status = folder.status();
  return status && (status->st_uid == geteuid() || status->st_uid == 0) &&
         (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_private_folder(const std::string& path) {
  for (auto slash = path.find('/', 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0755);
  }
  mkdir(path.c_str(), 0700);
}

std::uint64_t blocks_of(std::uint64_t bytes) { return (bytes + block_bytes - 1) / block_bytes; }

/// Removes the files that were used longest ago, until at most `most_blocks` are left.
void trim(const OpenFile& folder, std::uint64_t most_blocks) {
  struct Entry {
    std::pair<time_t, long> used;
    std::uint64_t blocks;
    std::string path;
  };
  std::vector<Entry> entries;
  for (const std::string& shard : folder.names()) {
    if (shard.size() != shard_digits) continue;
    for (const std::string& name : OpenFile{folder, shard, folder_flags}.names()) {
      const std::string path = (shard + '/').append(name);
      struct stat status{};
      if (fstatat(folder.descriptor(), path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                         blocks_of(static_cast<std::uint64_t>(status.st_size)),
                         path});
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uint64_t blocks = 0;
  for (const Entry& entry : entries) {
    blocks += entry.blocks;
    if (blocks > most_blocks) unlinkat(folder.descriptor(), entry.path.c_str(), 0);
  }
}

/// Listing a store is slow, so a file grows by a byte for each block that is written, and the store
/// is trimmed whenever a quarter of its limit has been added.
void make_room(const OpenFile& folder, std::uint64_t bytes, std::uint64_t most_bytes) {
  const std::uint64_t quarter = blocks_of(most_bytes) / 4;
  const OpenFile growth{folder, "growth", O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW};
  const std::string marks(blocks_of(bytes), '.');
  const auto status = growth.status();
  if (!status) return;
  if (static_cast<std::uint64_t>(status->st_size) + marks.size() > quarter &&
      ftruncate(growth.descriptor(), 0) == 0) {
    trim(folder, 3 * quarter);
  }
  static_cast<void>(growth.write(marks));  // On a full disk the file is not written either.
}

bool write_entry(const OpenFile& folder, const std::string& path, std::string_view text) {
  const int at = folder.descriptor();
  mkdirat(at, PrivateFolder::shard_of(path).c_str(), 0700);
  const std::string draft = path + ".draft" + std::to_string(syscall(SYS_gettid));
  const bool is_written =
      OpenFile{folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW}.write(text) &&
      renameat(at, draft.c_str(), at, path.c_str()) == 0;
  if (!is_written) unlinkat(at, draft.c_str(), 0);
  return is_written;
}

}  // namespace

std::string cache_folder() {
  if (std::string own = sim::variable("CUJIT_CACHE_DIR"); !own.empty()) return own;
  if (const auto all = sim::variable("XDG_CACHE_HOME"); all.starts_with('/')) return all + "/cujit";
  const std::string home = sim::variable("HOME");
  return home.starts_with('/') ? home + "/.cache/cujit" : "";
}

PrivateFolder::PrivateFolder(const std::string& path) : folder_{path, folder_flags} {}

PrivateFolder PrivateFolder::made(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) make_private_folder(path);
  return PrivateFolder{path};
}

std::string PrivateFolder::shard_of(const std::string& name) {
  return name.substr(0, shard_digits);
}

std::optional<std::string> PrivateFolder::read(const std::string& path) const {
  if (!is_trusted(folder_)) return std::nullopt;
  const OpenFile entry{folder_, path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW};
  futimens(entry.descriptor(), nullptr);
  return entry.contents();
}

bool PrivateFolder::write(const std::string& path, std::string_view bytes,
                          std::uint64_t most_bytes) const {
  if (!is_trusted(folder_)) return false;
  make_room(folder_, bytes.size(), most_bytes);
  return write_entry(folder_, path, bytes);
}

std::vector<std::string> PrivateFolder::names_in(const std::string& shard) const {
  return is_trusted(folder_) ? OpenFile{folder_, shard, folder_flags}.names()
                             : std::vector<std::string>{};
}

}  // namespace cujit::sim
