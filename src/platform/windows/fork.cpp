#include "platform/fork.hpp"

namespace cujit::platform {

// Windows does not fork.
void call_in_forked_child(void (*)()) {}

}  // namespace cujit::platform
