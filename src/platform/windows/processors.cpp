#include "platform/processors.hpp"

#include "platform/process.hpp"

namespace cujit::platform {

unsigned usable_processors() { return usable_cores(); }

}  // namespace cujit::platform
