#include "platform/scratch_file.hpp"

#include <unistd.h>

#include <cstdlib>

#include "platform/environment.hpp"
#include "platform/file.hpp"

namespace cujit::platform {

ScratchFile::ScratchFile() {
  std::string name = environment("TMPDIR").value_or("/tmp") + "/cujit-XXXXXX";
  if (const int descriptor = mkstemp(name.data()); descriptor >= 0) {
    close(descriptor);
    path_ = name;
  }
}

ScratchFile::~ScratchFile() {
  if (!path_.empty()) remove_file(path_);
}

std::string ScratchFile::read() const { return read_file(path_).value_or(""); }

}  // namespace cujit::platform
