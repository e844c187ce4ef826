#pragma once

// Registers between the interpreter's rows and the forms that native code keeps them in.

#include "sim/exec/native_code.hpp"

namespace cujit::sim {

void expand(const NativeForm& form, NativeWarp& state);

/// False if what `lanes` hold in the row does not fit the form.
bool compress(const NativeForm& form, NativeWarp& state, LaneMask lanes);

/// What lies `offset` bytes from the start of `state`.
template <class T>
T* slot_of(NativeWarp& state, std::uint32_t offset) {
  return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(&state) + offset);
}

}  // namespace cujit::sim
