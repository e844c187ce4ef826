#include "platform/process.hpp"

#include <unistd.h>

namespace cujit::platform {

int process_id() { return getpid(); }

}  // namespace cujit::platform
