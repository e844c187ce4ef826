#pragma once

#include <vector>

#include "sim/exec/native_code.hpp"
#include "sim/native/plan/flow.hpp"

namespace cujit::sim::native {

/// By position: whether it is a load or store that stays aligned and within one shared variable,
/// whatever the kernel's input and in every lane, active or not. It then needs no check.
std::vector<bool> prove_accesses(const Flow& flow, const NativeRequest& request);

}  // namespace cujit::sim::native
