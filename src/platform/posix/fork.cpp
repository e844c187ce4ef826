#include "platform/fork.hpp"

#include <pthread.h>

namespace cujit::platform {

void call_in_forked_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

}  // namespace cujit::platform
