#pragma once

#include <cstdint>
#include <string>

namespace cujit::platform {

int process_id();

}  // namespace cujit::platform
