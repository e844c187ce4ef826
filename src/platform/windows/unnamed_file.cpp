#include "platform/unnamed_file.hpp"

#include "platform/file.hpp"
#include "platform/toolkit_names.hpp"
#include "platform/windows/scratch_folder.hpp"

// Here the file does have a name, and `handle_` is the number of its scratch folder.
namespace cujit::platform {

std::unique_ptr<UnnamedFile> UnnamedFile::create(
    const detail::Function<bool(const std::string& path)>& write) {
  const auto folder = make_scratch_folder();
  if (!folder) return nullptr;
  auto file = std::make_unique<UnnamedFile>(*folder);
  return write(file->path()) && is_file(file->path()) ? std::move(file) : nullptr;
}

void UnnamedFile::remove_unfinished() { remove_scratch_folders(); }

UnnamedFile::~UnnamedFile() { remove_folder(scratch_folder(handle_)); }

std::string UnnamedFile::path() const {
  return join_path(path_for_nvrtc(scratch_folder(handle_)), "file");
}

}  // namespace cujit::platform
