#pragma once

#include <cujit/detail/memory_base.hpp>

namespace cujit::detail {

struct Location {
  MemoryKind kind;
  int device;
};

/// Makes `consumer` wait for the memory's users and become one, and says where the memory lies.
CUJIT_API Location hand_over(const Bytes& memory, const Stream& consumer, SourceLocation at);

}  // namespace cujit::detail
