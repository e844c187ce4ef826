#include "platform/scratch_file.hpp"

#include "platform/file.hpp"
#include "platform/windows/scratch_folder.hpp"

namespace cujit::platform {

ScratchFile::ScratchFile() {
  if (const auto folder = make_scratch_folder()) {
    path_ = join_path(scratch_folder(*folder), "file");
    overwrite_file(path_, "");
  }
}

ScratchFile::~ScratchFile() {
  if (!path_.empty()) remove_folder(parent_path(path_));
}

std::string ScratchFile::read() const { return read_file(path_).value_or(""); }

}  // namespace cujit::platform
