#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/native/emit/registers.hpp"
#include "sim/native/plan/access_plan.hpp"

namespace cujit::sim::native {

/// Emits `NativeCode::run` into the current Assembly, and fills in the code's tables.
class Emitter {
 public:
  Emitter(const Plan& plan, const Target& target, NativeCode& code);

  void run();

  // For the emitters of instructions.
  /// The lanes that execute the instruction, as a word. It may be empty.
  [[nodiscard]] Expr lanes() const { return lanes_; }
  [[nodiscard]] bool has_all_lanes() const {
    return plan.is_full(segment_) && step().guard == ir::always;
  }
  [[nodiscard]] const ir::Instruction& step() const { return plan.at(position_); }
  [[nodiscard]] std::uint32_t position() const { return position_; }
  [[nodiscard]] std::uint32_t segment() const { return segment_; }
  Registers& registers() { return *registers_; }
  /// A member of the NativeContext, or of the NativeWarp.
  [[nodiscard]] Expr of_block(LLVMTypeRef type, std::size_t offset) const;
  [[nodiscard]] Expr of_warp(LLVMTypeRef type, std::size_t offset) const;
  /// The instruction's offset and the address of its symbol.
  [[nodiscard]] Expr displacement() const;
  /// Has the interpreter's handler execute the instruction.
  void call_handler();
  /// Gives the warp to the interpreter, before the instruction, if `condition` holds.
  void leave_if(Expr condition);

  const Plan& plan;
  const Target& target;
  const AccessPlan accesses{plan};
  /// By its first position, the variables of a record: each field, and then whether it was read.
  std::map<std::uint32_t, std::vector<Expr>> records;

 private:
  void emit_entries(Expr dispatch);
  void emit_segment();
  void emit_jump();
  void emit_exit();
  void emit_step();
  void count_up_to(std::uint32_t end);
  /// Saves the warp for an exit, and gives that exit's number.
  std::uint32_t stop(NativePoint::Kind kind);
  std::uint32_t add_exit(NativePoint point);
  std::vector<NativePoint::Parking> parkings(std::uint32_t segment);
  void set_of_warp(std::size_t offset, Expr value);

  Expr parked_at(std::uint32_t segment);
  void park(std::uint32_t segment, Expr lanes);
  /// Sends all the running `lanes` to a later segment.
  void advance(std::uint32_t to, Expr lanes);
  /// Where the code goes when no lanes are left running after `segment`.
  Label after_pause(std::uint32_t segment);

  NativeCode& code_;
  std::optional<Registers> registers_;
  Expr context_;
  Expr state_;
  // Variables.
  Expr active_;
  Expr budget_;
  Expr count_;
  Label next_warp_ = nullptr;
  Label stopped_ = nullptr;
  Label finished_ = nullptr;
  Label faulted_ = nullptr;
  std::vector<Label> bodies_;
  std::vector<Label> pickups_;
  std::vector<std::uint32_t> parking_slots_;
  std::vector<std::uint32_t> entry_numbers_;

  std::uint32_t segment_ = 0;
  std::uint32_t position_ = 0;
  Expr running_;
  Expr lanes_;
};

/// Any instruction that goes on to the next.
void emit_instruction(Emitter& emitter);

// Each gives false, and emits nothing, if the instruction is for its handler.
bool emit_access(Emitter& emitter);
bool emit_warp_operation(Emitter& emitter);

}  // namespace cujit::sim::native
