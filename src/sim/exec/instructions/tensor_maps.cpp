// Tensor maps that a kernel makes or changes, and the proxy fences.

#include <algorithm>
#include <cstring>

#include "sim/exec/async/tensor_map.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/memory.hpp"
#include "sim/ir/bulk_copy.hpp"

namespace cujit::sim {
namespace {

using ir::MapField;

/// Where a field lies in a map, and what `tensormap.replace` stores there.
struct FieldValue {
  std::size_t offset;
  std::uint8_t size;
  std::uint64_t bits;
};

FieldValue encode_field(MapField field, std::uint64_t value, std::size_t axis) {
  // PTX numbers the types in another order than the driver does.
  static constexpr std::uint8_t types[]{0, 1, 2, 3, 4, 5, 6, 7, 10, 8, 9, 11, 12};
  // One that is too large for its field must still make the map invalid.
  const auto byte = [&](std::size_t offset) {
    return FieldValue{offset, 1, std::min<std::uint64_t>(value, 255)};
  };
  using Map = TensorDescription;
  switch (field) {
    case MapField::address: return {offsetof(Map, address), 8, value};
    case MapField::stride: return {offsetof(Map, strides) + 8 * axis, 8, value};
    case MapField::shape: return {offsetof(Map, last_index) + 4 * axis, 4, value - 1};
    case MapField::box:
      return {offsetof(Map, box) + 2 * axis, 2, std::min<std::uint64_t>(value, 65535)};
    case MapField::step: return byte(offsetof(Map, steps) + axis);
    case MapField::rank: return byte(offsetof(Map, last_axis));
    case MapField::interleave: return byte(offsetof(Map, interleave));
    case MapField::swizzle: return byte(offsetof(Map, swizzle));
    case MapField::fill: return byte(offsetof(Map, fills_with_nan));
    case MapField::type: break;
  }
  return {offsetof(Map, type), 1, value < std::size(types) ? types[value] : 255U};
}

void tell_of_maps(Warp& warp, const Instruction& instruction, LaneMask lanes,
                  TensorMapEvent event) {
  if (warp.observer == nullptr) return;
  const Source<std::uint64_t> addresses{warp, instruction.operands[0]};
  Site site = warp.site(instruction);
  for_each_lane(lanes, [&](unsigned lane) {
    site.lanes = lane_bit[lane];
    warp.observer->tensor_map(site, event, addresses[lane]);
  });
}

void replace_in_map(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const ir::Instruction& step = *instruction.ir;
  std::array<FieldValue, warp_size> fields{};
  Addresses addresses{};
  Pointers values{};
  for_each_lane(warp.mask, [&](unsigned lane) {
    const std::uint64_t value = step.type == Type::b64
                                    ? Source<std::uint64_t>{lanes, instruction.operands[1]}[lane]
                                    : Source<std::uint32_t>{lanes, instruction.operands[1]}[lane];
    fields[lane] = encode_field(step.as<MapField>(), value, step.operands[2].bits);
    addresses[lane] =
        Source<std::uint64_t>{lanes, instruction.operands[0]}[lane] + fields[lane].offset;
    values[lane] = reinterpret_cast<std::byte*>(&fields[lane].bits);
  });
  const std::uint8_t size = fields[first_lane(warp.mask)].size;
  Pointers pointers;
  resolve(warp, instruction,
          AccessMode{.space = step.access.space, .kind = AccessKind::write, .size = size},
          addresses, pointers, values.data());
  for_each_lane(warp.mask, [&](unsigned lane) { std::memcpy(pointers[lane], values[lane], size); });
  if (step.access.space != Space::shared)
    tell_of_maps(warp, instruction, warp.mask, TensorMapEvent::changed);
}

/// Operands: the global address and the shared one. The lanes make one copy between them.
void publish_map(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const unsigned lane = first_lane(warp.mask);
  const std::uint64_t to = Source<std::uint64_t>{lanes, instruction.operands[0]}[lane];
  const std::uint64_t from = Source<std::uint64_t>{lanes, instruction.operands[1]}[lane];
  std::array<std::byte, tensor_map_bytes> bytes;
  copy_as_lane(warp, instruction, lane, AccessMode{.space = Space::shared, .size = 16}, from,
               bytes);
  copy_as_lane(warp, instruction, lane,
               AccessMode{.space = Space::global, .kind = AccessKind::write, .size = 16}, to,
               bytes);
  tell_of_maps(warp, instruction, lane_bit[lane], TensorMapEvent::changed);
}

void acquire_map(Lanes& lanes, const Instruction& instruction) {
  tell_of_maps(warp_of(lanes), instruction, lanes.mask, TensorMapEvent::acquired);
}

/// Every proxy sees the same bytes at once here, so only a check cares.
void fence_proxy(Lanes& lanes, const Instruction& instruction) {
  const Warp& warp = warp_of(lanes);
  if (warp.observer != nullptr) warp.observer->proxy_fence(warp.site(instruction));
}

}  // namespace

void register_tensor_maps(HandlerTable& table) {
  table.add(Opcode::replace_in_map, replace_in_map);
  table.add(Opcode::publish_map, publish_map);
  table.add(Opcode::acquire_map, acquire_map);
  table.add(Opcode::fence_proxy, fence_proxy);
}

}  // namespace cujit::sim
