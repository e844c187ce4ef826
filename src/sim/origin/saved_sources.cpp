#include "sim/origin/saved_sources.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <stdexcept>

#include "sim/origin/digest.hpp"
#include "sim/support/open_file.hpp"
#include "sim/support/words.hpp"

namespace cujit::sim {
namespace {

std::string index_name(std::string_view ptx) { return hex_digest(ptx.substr(0, ptx.find('\0'))); }

void put_in_place(const std::filesystem::path& file, std::string_view bytes) {
  std::filesystem::create_directories(file.parent_path());
  const std::string draft = file.string() + ".tmp-" + std::to_string(gettid());
  if (!OpenFile{draft, O_WRONLY | O_CREAT | O_TRUNC}.write(bytes)) {
    throw std::runtime_error{"cannot write " + file.string()};
  }
  std::filesystem::rename(draft, file);
}

}  // namespace

std::optional<SavedSources> SavedSources::chosen() {
  std::string folder = sim::variable(variable);
  if (folder.empty()) return std::nullopt;
  return SavedSources{std::move(folder)};
}

void SavedSources::save(std::string_view ptx, std::span<const Text> texts) const {
  const std::filesystem::path folder{folder_};
  std::string index;
  for (const auto& [name, text] : texts) {
    const std::filesystem::path place = std::filesystem::absolute(name);
    if (contents_of(place) == text) continue;
    const auto copy = hex_digest(text) / place.filename();
    if (contents_of(folder / copy) != text) put_in_place(folder / copy, text);
    index += place.string() + '\n' + copy.string() + '\n';
  }
  if (!index.empty()) put_in_place(folder / "index" / index_name(ptx), index);
}

void SavedSources::read_index(std::string_view text, Index& index) const {
  while (!text.empty()) {
    const std::string name = std::filesystem::path{take_until(text, "\n")}.lexically_normal();
    const std::string path = std::filesystem::path{folder_} / take_until(text, "\n");
    const auto [entry, is_new] = index.emplace(name, path);
    if (entry->second != path) entry->second.clear();
  }
}

SavedSources::Index SavedSources::find(std::string_view ptx, double seconds) const {
  const std::string folder = folder_ + "/index/";
  Index index;
  if (const auto text = contents_of(folder + index_name(ptx))) {
    read_index(*text, index);
    return index;
  }
  // A file's time is coarser than the clock's.
  const auto since = std::filesystem::file_time_type::clock::now() -
                     std::chrono::duration<double>{seconds} - std::chrono::milliseconds{20};
  for (const std::string& name : OpenFile{folder, O_RDONLY | O_DIRECTORY}.names()) {
    std::error_code error;
    if (name.starts_with("lto-") && std::filesystem::last_write_time(folder + name, error) >= since)
      read_index(contents_of(folder + name).value_or(""), index);
  }
  return index;
}

}  // namespace cujit::sim
