#include "tune/store.hpp"

#include <algorithm>

#include "platform/file.hpp"

namespace cujit::detail {

void fields(MaybeConst<TuningRecord::Row> auto& row, auto& visit) {
  visit(row.point, row.outcome, row.ms_bits, row.runs, row.message);
}

void fields(MaybeConst<TuningRecord> auto& record, auto& visit) {
  visit(record.binary_id, record.rows);
}

namespace {

// A file is <cache>/tunings/<key>.bin: the heading, a checksum of the rest, the key, the record.
constexpr std::string_view heading = "cujit tuning 1\n";
constexpr std::string_view suffix = ".bin";
/// What a file is counted as at least, which also bounds their number.
constexpr std::uint64_t least_file_bytes = 8192;

std::string prefix_for(std::string_view body) {
  return std::string{heading} + Writer{}(digest_of_bytes(body)).bytes;
}

struct File {
  std::int64_t used_ns;
  std::uint64_t size;
  std::string path;
};

/// Includes what a killed writer left, so that it is dropped in its turn.
std::vector<File> files_in(const std::string& root) {
  std::vector<File> files;
  if (root.empty()) return files;
  for (const std::string& name : platform::list_folder(root)) {
    if (!name.ends_with(suffix) && name.find(platform::unfinished_mark) == std::string::npos) {
      continue;
    }
    std::string path = platform::join_path(root, name);
    if (const auto status = platform::file_status(path); status && !status->is_folder) {
      files.push_back(
          {status->modified_ns, std::max(status->size, least_file_bytes), std::move(path)});
    }
  }
  return files;
}

}  // namespace

TuningStore::TuningStore(const std::string& cache_folder, std::uint64_t most_bytes)
    : root_{cache_folder.empty() ? "" : platform::join_path(cache_folder, "tunings")},
      most_bytes_{most_bytes} {}

std::string TuningStore::path_of(const Digest& key) const {
  return platform::join_path(root_, key.hex().append(suffix));
}

std::optional<TuningRecord> TuningStore::find(const Digest& key) const {
  if (root_.empty() || !platform::is_trusted_folder(root_)) return std::nullopt;
  const std::string path = path_of(key);
  const std::uint64_t size = platform::file_status(path).value_or(platform::FileStatus{}).size;
  if (size == 0 || size > most_bytes_) return std::nullopt;
  const std::string bytes = platform::read_file_part(path, 0, size);
  const auto body = std::string_view{bytes}.substr(std::min(prefix_for("").size(), bytes.size()));
  Digest stored_key;
  TuningRecord record;
  if (!bytes.starts_with(prefix_for(body)) || !Reader{body}(stored_key, record).succeeded() ||
      stored_key != key) {
    return std::nullopt;
  }
  platform::touch(path);
  return record;
}

void TuningStore::store(const Digest& key, const TuningRecord& record) const {
  if (root_.empty() || !platform::make_private_folders(root_) ||
      !platform::is_trusted_folder(root_)) {
    return;
  }
  const std::string path = path_of(key);
  const std::string body = Writer{}(key, record).bytes;
  const std::string whole = prefix_for(body) + body;
  std::string why_not;
  if (whole.size() > most_bytes_ || !platform::replace_file(path, whole, why_not)) return;

  std::vector<File> files = files_in(root_);
  std::ranges::sort(files, std::ranges::greater{}, &File::used_ns);
  std::uint64_t bytes = 0;
  for (const File& file : files) {
    bytes += file.size;
    if (bytes > most_bytes_ && file.path != path) platform::remove_file(file.path);
  }
}

std::size_t TuningStore::count() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      files_in(root_), [](const File& file) { return file.path.ends_with(suffix); }));
}

void TuningStore::clear() const {
  for (const File& file : files_in(root_)) platform::remove_file(file.path);
}

}  // namespace cujit::detail
