// The functions that PTX may call and the driver provides.

#include <fmt/format.h>

#include <cstring>

#include "sim/exec/instructions/device_printf.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using std::uint64_t;

/// Reads generic addresses as one lane.
class LaneReader final : public PrintfMemory {
 public:
  LaneReader(Warp& warp, const Instruction& instruction, unsigned lane)
      : warp_{warp}, instruction_{instruction}, lane_{lane} {}

  uint64_t read(uint64_t address, unsigned size) override {
    const AccessMode mode{.size = static_cast<std::uint8_t>(size)};
    uint64_t value = 0;
    std::memcpy(&value, resolve_lane(warp_, instruction_, lane_, mode, address), size);
    return value;
  }

 private:
  Warp& warp_;
  const Instruction& instruction_;
  unsigned lane_;
};

void print(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const Source<uint64_t> formats{lanes, instruction.operands[1]};
  const Source<uint64_t> arguments{lanes, instruction.operands[2]};
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    if (formats[lane] == 0) return -1;
    LaneReader memory{warp, instruction, lane};
    const Printed printed = format_printf(memory, formats[lane], arguments[lane]);
    warp.grid.device.print(printed.text);
    return printed.arguments;
  });
}

void fail_assertion(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  std::string first_condition;
  for_each_lane(lanes.mask, [&](unsigned lane) {
    LaneReader memory{warp, instruction, lane};
    const auto text = [&](unsigned operand) {
      return read_string(memory, Source<uint64_t>{lanes, instruction.operands[operand]}[lane]);
    };
    const Dim3& block = warp.block.position();
    warp.grid.device.print_assertion(
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                    text(2), Source<std::uint32_t>{lanes, instruction.operands[3]}[lane], text(4),
                    block.x, block.y, block.z, warp.thread_id[0][lane], warp.thread_id[1][lane],
                    warp.thread_id[2][lane], text(1)));
    if (first_condition.empty()) first_condition = text(1);
  });
  throw Trap{FaultKind::assertion, first_lane(lanes.mask),
             fmt::format("the assertion `{}` failed", first_condition)};
}

void allocate(Lanes& lanes, const Instruction& instruction) {
  const Source<uint64_t> sizes{lanes, instruction.operands[1]};
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    return warp_of(lanes).grid.device.heap_allocate(sizes[lane]);
  });
}

void deallocate(Lanes& lanes, const Instruction& instruction) {
  const Source<uint64_t> addresses{lanes, instruction.operands[1]};
  // Or else an instruction that has used the memory could go on doing so.
  warp_of(lanes).ranges.fill({});
  for_each_lane(lanes.mask, [&](unsigned lane) {
    if (addresses[lane] == 0 || warp_of(lanes).grid.device.heap_free(addresses[lane])) return;
    throw Trap{FaultKind::illegal_address, lane,
               fmt::format("free of {:#x}, which is no live result of malloc", addresses[lane])};
  });
}

void set_graph_condition(Lanes& lanes, const Instruction& instruction) {
  const Source<uint64_t> handles{lanes, instruction.operands[1]};
  const Source<std::uint32_t> values{lanes, instruction.operands[2]};
  for_each_lane(lanes.mask, [&](unsigned lane) {
    if (warp_of(lanes).grid.device.set_condition(handles[lane], values[lane])) return;
    throw Trap{FaultKind::illegal_address, lane,
               fmt::format("cudaGraphSetConditional of {:#x}, which is no conditional handle of "
                           "this context",
                           handles[lane])};
  });
}

Choice choose_system_call(const ir::Instruction& step) {
  return std::array{print, fail_assertion, allocate, deallocate, set_graph_condition}[step.variant];
}

}  // namespace

void register_system_calls(HandlerTable& table) {
  table.add(Opcode::system_call, choose_system_call);
}

}  // namespace cujit::sim
