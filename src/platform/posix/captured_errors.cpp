#include "platform/captured_errors.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

#include "platform/posix/descriptor.hpp"

namespace cujit::platform {

bool capture_errors() {
  const Descriptor file{memfd_create("errors", MFD_CLOEXEC)};
  return file && dup2(file.get(), STDERR_FILENO) >= 0;
}

std::string captured_errors() {
  std::fflush(stderr);
  const off_t size = std::max<off_t>(lseek(STDERR_FILENO, 0, SEEK_END), 0);
  std::string text(static_cast<std::size_t>(size), '\0');
  const ssize_t filled = pread(STDERR_FILENO, text.data(), text.size(), 0);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(filled, 0)));
  return text;
}

}  // namespace cujit::platform
