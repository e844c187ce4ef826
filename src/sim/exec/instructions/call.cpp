// call, ret, and the instructions that move the stack pointer.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {
namespace {

using ir::CallSite;
using ir::FrameField;

/// Whatever the limit says, so that local addresses stay small.
constexpr std::uint64_t largest_stack = std::uint64_t{16} << 20U;

/// Makes room for a lane's stack to reach `top`.
void grow_stack(Warp& warp, const Frame& frame, unsigned lane, std::uint64_t top) {
  const std::uint64_t limit = warp.grid.launch().stack_limit;
  const std::uint64_t allowed = warp.grid.plan.stack_bytes + std::min(limit, largest_stack);
  if (top > largest_stack ||
      static_cast<std::int64_t>(top) - frame.uncharged_bytes > static_cast<std::int64_t>(allowed)) {
    throw Trap{FaultKind::stack_overflow, lane,
               fmt::format("stack overflow in {} at call depth {}: the limit is {} bytes a thread "
                           "(CU_LIMIT_STACK_SIZE raises it)",
                           demangle(frame.function().name), frame.depth, limit)};
  }
  warp.stack.reserve(top);
}

void copy_fields(const Warp& warp, LaneMask lanes, const Frame& to,
                 std::span<const FrameField> to_fields, const Frame& from,
                 std::span<const FrameField> from_fields) {
  for (std::size_t i = 0; i < std::min(to_fields.size(), from_fields.size()); ++i) {
    const std::uint32_t size = std::min(to_fields[i].size, from_fields[i].size);
    for_each_lane(lanes, [&](unsigned lane) {
      std::byte* const target = warp.stack.memory(lane) + to.base[lane] + to_fields[i].offset;
      const std::byte* const source =
          warp.stack.memory(lane) + from.base[lane] + from_fields[i].offset;
      // The usual sizes are spelt out so that they need no call.
      if (size == 4) {
        std::memmove(target, source, 4);
      } else if (size == 8) {
        std::memmove(target, source, 8);
      } else {
        std::memmove(target, source, size);
      }
    });
  }
}

void enter(Warp& warp, const Instruction& instruction, const Routine& callee, LaneMask lanes) {
  Frame& frame = warp.stack.enter(*warp.frame, instruction, callee, lanes);
  unsigned deepest = first_lane(lanes);
  for_each_lane(lanes, [&](unsigned lane) {
    if (frame.top[lane] > frame.top[deepest]) deepest = lane;
  });
  grow_stack(warp, frame, deepest, frame.top[deepest]);
  const auto& site = instruction.ir->detail<CallSite>();
  copy_fields(warp, lanes, frame, callee.function->parameters, *warp.frame, site.arguments);
  warp.transfer(lanes, frame, callee.code.data());
}

void call_directly(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  enter(warp, instruction, warp.grid.program.routines[instruction.mode], lanes.mask);
}

void call_indirectly(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const std::vector<ir::Function>& functions = warp.grid.program.functions;
  const Source<std::uint64_t> targets{lanes, instruction.operands[0]};
  for (LaneMask left = lanes.mask; left != 0;) {
    const std::uint64_t target = targets[first_lane(left)];
    const std::uint64_t index = (target - code_window) / function_spacing;
    if (index >= functions.size() || target != function_address(index) ||
        !functions[index].is_address_taken || functions[index].is_kernel) {
      throw Trap{FaultKind::invalid_pc, first_lane(left),
                 fmt::format("a call to {:#x}, which is no function of this module", target)};
    }
    const LaneMask same =
        left & lanes_where([&](unsigned lane) { return targets[lane] == target; });
    enter(warp, instruction, warp.grid.program.routines[index], same);
    left &= ~same;
  }
}

/// operands[0] = the address of operands[1] new bytes, aligned to `Instruction::mode`.
template <class T>
void allocate_on_stack(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const Source<T> sizes{lanes, instruction.operands[1]};
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    const std::uint64_t address = align_up(warp.frame->top[lane], instruction.mode);
    const std::uint64_t top = address + std::min<std::uint64_t>(sizes[lane], 2 * largest_stack);
    grow_stack(warp, *warp.frame, lane, top);
    warp.frame->top[lane] = static_cast<std::uint32_t>(top);
    return static_cast<T>(address);
  });
}

template <class T>
void save_stack(Lanes& lanes, const Instruction& instruction) {
  const auto& top = warp_of(lanes).frame->top;
  write_row(lanes, instruction.operands[0], [&](unsigned lane) -> T { return top[lane]; });
}

template <class T>
void restore_stack(Lanes& lanes, const Instruction& instruction) {
  Frame& frame = *warp_of(lanes).frame;
  const Source<T> saved{lanes, instruction.operands[0]};
  for_each_lane(lanes.mask, [&](unsigned lane) {
    if (saved[lane] < frame.base[lane] + frame.function().frame_bytes ||
        saved[lane] > frame.top[lane]) {
      throw Trap{FaultKind::illegal_address, lane, "stackrestore of a value that was not saved"};
    }
    frame.top[lane] = static_cast<std::uint32_t>(saved[lane]);
  });
}

void return_to_caller(Lanes& lanes, const Instruction& /*instruction*/) {
  Warp& warp = warp_of(lanes);
  Frame& frame = *warp.frame;
  const auto& site = frame.call->ir->detail<CallSite>();
  copy_fields(warp, lanes.mask, *frame.caller, site.results, frame, frame.function().results);
  warp.transfer(lanes.mask, *frame.caller, frame.call + 1);
  warp.stack.leave(frame, lanes.mask);
}

Choice choose_call(const ir::Instruction& step) {
  return step.operands.empty() ? call_directly : call_indirectly;
}

template <class T>
Handler stack_handler(Opcode opcode) {
  if (opcode == Opcode::alloca_) return allocate_on_stack<T>;
  return opcode == Opcode::save_stack ? save_stack<T> : restore_stack<T>;
}

Choice choose_stack(const ir::Instruction& step) {
  return step.type == Type::u64 ? stack_handler<std::uint64_t>(step.opcode)
                                : stack_handler<std::uint32_t>(step.opcode);
}

}  // namespace

void register_calls(HandlerTable& table) {
  table.add(Opcode::call, choose_call);
  table.add(Opcode::ret, return_to_caller);
  table.add({Opcode::alloca_, Opcode::save_stack, Opcode::restore_stack}, choose_stack);
}

}  // namespace cujit::sim
