#include "platform/file_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "platform/posix/descriptor.hpp"

namespace cujit::platform {
namespace {

/// Unlike the classic kind, these locks belong to a descriptor, so they also work between threads.
bool set_lock(int descriptor, short type) {
  struct flock whole_file{};
  whole_file.l_type = type;
  return fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0;
}

}  // namespace

FileLock::Attempt FileLock::try_lock() {
  Descriptor file{open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
  if (!file) return Attempt::impossible;
  if (!set_lock(file.get(), F_WRLCK)) {
    if (errno == EAGAIN || errno == EACCES) return Attempt::busy;
    unlink(path_.c_str());
    return Attempt::impossible;
  }
  // The last holder may have removed the file between our opening and our locking it.
  struct stat held{};
  struct stat named{};
  if (fstat(file.get(), &held) != 0 || stat(path_.c_str(), &named) != 0 ||
      held.st_ino != named.st_ino) {
    return Attempt::busy;
  }
  handle_ = file.release();
  return Attempt::taken;
}

FileLock::~FileLock() {
  if (handle_ < 0) return;
  unlink(path_.c_str());
  set_lock(handle_, F_UNLCK);  // Closing is not enough if a forked child shares the descriptor.
  close(handle_);
}

}  // namespace cujit::platform
