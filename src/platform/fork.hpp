#pragma once

namespace cujit::platform {

/// Has `handler` called in the child of every later fork. It must be async-signal-safe.
void call_in_forked_child(void (*handler)());

}  // namespace cujit::platform
