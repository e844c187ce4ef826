// An origin is the file SS/START-SIZE-WHOLE. START and WHOLE are digests of the output's first
// bytes and of all SIZE of them, and SS is how START begins. The driver gets an output without its
// size, so START finds the sizes that are worth trying.

#include "sim/origin/store.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <utility>

#include "sim/origin/digest.hpp"
#include "sim/support/private_folder.hpp"
#include "sim/support/words.hpp"

namespace cujit::sim {
namespace {

constexpr std::size_t start_bytes = 64;

std::string start_of_name(std::string_view output) {
  return hex_digest(output.substr(0, start_bytes)) + '-';
}

std::string entry_path(std::string_view output) {
  const std::string start = start_of_name(output);
  return PrivateFolder::shard_of(start) + '/' + start + std::to_string(output.size()) + '-' +
         hex_digest(output);
}

/// Copies a caller's memory through a pipe, so that its end is an error and not a crash.
class CarefulCopy {
 public:
  explicit CarefulCopy(const void* start) : CarefulCopy{start, make_pipe()} {}

  /// Whether the first `size` bytes can be read. `bytes` then has at least those.
  bool reach(std::size_t size) {
    while (bytes_.size() < size) {
      const std::size_t done = bytes_.size();
      // A sanitizer would check the range of a plain write.
      const long count = syscall(SYS_write, into_.descriptor(), start_ + done, size - done);
      if (count <= 0) return false;
      bytes_.resize(done + static_cast<std::size_t>(count));
      if (read(out_of_.descriptor(), &bytes_[done], bytes_.size() - done) != count) return false;
    }
    return true;
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  CarefulCopy(const void* start, std::pair<int, int> ends)
      : start_{static_cast<const char*>(start)}, out_of_{ends.first}, into_{ends.second} {}

  static std::pair<int, int> make_pipe() {
    int ends[2];
    return pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? std::pair{ends[0], ends[1]}
                                                    : std::pair{-1, -1};
  }

  const char* start_;
  OpenFile out_of_;
  OpenFile into_;
  std::string bytes_;
};

}  // namespace

std::string OriginStore::chosen_folder() {
  std::string folder = sim::variable(variable);
  if (folder.empty()) folder = cache_folder();
  std::error_code error;
  return folder.empty() ? "" : std::filesystem::absolute(folder, error).string();
}

OriginStore::OriginStore() : OriginStore{{}, std::uint64_t{1} << 30U} {
  if (const std::string folder = chosen_folder(); !folder.empty()) {
    folders_.push_back(folder + "/sim-origins-v1");
  }
  folders_.push_back("/tmp/cujit-" + std::to_string(geteuid()) + "-sim-origins-v1");
}

OriginStore::OriginStore(std::vector<std::string> folders, std::uint64_t most_bytes)
    : folders_{std::move(folders)}, most_bytes_{most_bytes} {}

bool OriginStore::remember(std::string_view output, const Origin& origin) const {
  const std::string path = entry_path(output);
  const std::string text = origin.serialise();
  return std::ranges::any_of(folders_, [&](const std::string& name) {
    return PrivateFolder::made(name).write(path, text, most_bytes_);
  });
}

std::optional<Origin> OriginStore::recall(std::string_view output) const {
  const std::string path = entry_path(output);
  for (const std::string& name : folders_) {
    if (auto origin = Origin::deserialise(PrivateFolder{name}.read(path).value_or("")))
      return origin;
  }
  return std::nullopt;
}

std::optional<Origin> OriginStore::recall_at(const void* output) const {
  CarefulCopy copy{output};
  if (!copy.reach(start_bytes)) return std::nullopt;
  const std::string start = start_of_name(copy.bytes());
  std::set<std::size_t> sizes;
  for (const std::string& name : folders_) {
    for (const std::string& entry : PrivateFolder{name}.names_in(PrivateFolder::shard_of(start))) {
      if (!entry.starts_with(start)) continue;
      std::size_t size = 0;
      std::from_chars(entry.data() + start.size(), entry.data() + entry.size(), size);
      sizes.insert(size);
    }
  }
  // The shortest first, so that a known output is never read beyond its end.
  for (const std::size_t size : sizes) {
    if (!copy.reach(size)) break;
    if (auto origin = recall(copy.bytes().substr(0, size))) return origin;
  }
  return std::nullopt;
}

}  // namespace cujit::sim
