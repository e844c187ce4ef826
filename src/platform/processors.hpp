#pragma once

namespace cujit::platform {

/// How many processors this process may run on; at least 1.
unsigned usable_processors();

}  // namespace cujit::platform
