#include "sim/check/kernel/first_guesses.hpp"

#include "sim/exec/loaded_image.hpp"

namespace cujit::sim::check {

void FirstGuesses::follow_read(const LaunchView& view, const Site& site, const Access& access) {
  const unsigned lane = first_lane(read_.lanes);
  if (site.block != read_.block || site.warp != read_.warp || (site.lanes & lane_bit[lane]) == 0 ||
      access.addresses[lane] != address_ ||
      !examined_.insert({read_.location, site.location}).second)
    return;
  for (const ir::Function& function : view.image().image().program().functions) {
    for (const ir::Block& block : function.blocks) {
      for (const ir::Instruction& instruction : block.code) {
        if (instruction.location == site.location && instruction.opcode == ir::Opcode::atomic &&
            instruction.as<ir::Update>() == ir::Update::cas) {
          guesses_.insert(read_.location);
        }
      }
    }
  }
}

void FirstGuesses::withdraw_from(LaunchFindings& findings) const {
  for (const auto& [key, read] : doubts_) {
    if (has(read)) findings.withdraw(key);
  }
}

}  // namespace cujit::sim::check
