#pragma once

// What the handlers for textures and for surfaces share.

#include "sim/exec/run/memory.hpp"
#include "sim/exec/texture/texture.hpp"

namespace cujit::sim {

/// Lets only some lanes execute, for a scope.
class OnlyLanes {
 public:
  OnlyLanes(Lanes& lanes, LaneMask mask) : lanes_{lanes}, before_{lanes.mask} { lanes.mask = mask; }
  OnlyLanes(const OnlyLanes&) = delete;
  OnlyLanes& operator=(const OnlyLanes&) = delete;
  ~OnlyLanes() { lanes_.mask = before_; }

 private:
  Lanes& lanes_;
  LaneMask before_;
};

using ImageHandler = void (*)(Warp&, const Instruction&, const Texture&);

/// Calls `handler` for each object that the instruction's first source names, with only its lanes
/// executing. Throws Trap if there is no such object.
void for_each_object(Lanes& lanes, const Instruction& instruction, bool is_surface,
                     ImageHandler handler);

template <ImageHandler Handler, bool IsSurface>
void on_objects(Lanes& lanes, const Instruction& instruction) {
  for_each_object(lanes, instruction, IsSurface, Handler);
}

}  // namespace cujit::sim
