// suld, sust and sured. They access an array's texels as global memory, so the checks see them.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/image_objects.hpp"
#include "sim/exec/texture/texel.hpp"

namespace cujit::sim {
namespace {

/// A lane's bytes.
using Parcel = std::array<std::byte, 16>;

/// Finds each lane's `bytes`, and gives the lanes that have some.
LaneMask find_in_surface(const Warp& warp, const Instruction& instruction, const Texture& surface,
                         unsigned bytes, Addresses& addresses) {
  using Outside = SurfaceRequest::Outside;
  const auto& request = instruction.ir->detail<SurfaceRequest>();
  const Slot* const sources = instruction.operands + instruction.ir->result_count;
  const Texture::Level& level = surface.levels[0];
  const std::int64_t row_bytes = level.size[0] * surface.format.element_bytes();
  const std::array<std::int64_t, 3> size{row_bytes / bytes, level.size[1], level.size[2]};
  // An instruction with another number of axes finds nothing, but a volume passes for an image.
  const unsigned axes = request.geometry.axes;
  if (axes != surface.geometry.axes && (axes != 2 || surface.geometry.axes != 3)) return 0;
  LaneMask inside = 0;
  for_each_lane(warp.mask, [&](unsigned lane) {
    const auto source = [&](unsigned i) { return Source<std::int32_t>{warp, sources[i]}[lane]; };
    std::array<std::int64_t, 3> at{source(2), source(3), source(4)};
    if (request.geometry.is_layered) at[2] = source(1) & 0xffff;
    const auto refuse = [&](FaultKind kind, std::string_view problem) {
      throw Trap{
          kind, lane,
          fmt::format("an access of {} bytes to ({}, {}, {}) of a surface of {} bytes by {} by {} "
                      "is {}",
                      bytes, source(2), at[1], at[2], row_bytes, size[1], size[2], problem)};
    };
    if (!request.is_formatted) {
      if (at[0] % bytes != 0) refuse(FaultKind::misaligned_address, "misaligned");
      at[0] /= bytes;
    }
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (at[axis] >= 0 && at[axis] < size[axis]) continue;
      if (request.outside == Outside::trap) refuse(FaultKind::illegal_address, "out of bounds");
      if (request.outside == Outside::zero || size[axis] == 0) return;
      at[axis] = at[axis] < 0 ? 0 : size[axis] - 1;
    }
    const auto [x, y, z] = std::bit_cast<std::array<std::uint64_t, 3>>(at);
    addresses[lane] = level.address + z * level.slice_pitch + y * level.row_pitch + x * bytes;
    inside |= lane_bit[lane];
  });
  return inside;
}

/// Gives the lanes whose `pointers` it has set.
LaneMask reach_surface(Warp& warp, const Instruction& instruction, const Texture& surface,
                       AccessKind kind, unsigned bytes, Pointers& pointers,
                       const std::byte* const* values = nullptr) {
  Addresses addresses{};
  const LaneMask inside = find_in_surface(warp, instruction, surface, bytes, addresses);
  if (inside == 0) return 0;
  const OnlyLanes only{warp, inside};
  resolve(warp, instruction,
          AccessMode{.space = Space::global,
                     .kind = kind,
                     .ordering = kind == AccessKind::atomic ? Ordering::relaxed : Ordering::weak,
                     .size = static_cast<std::uint8_t>(bytes)},
          addresses, pointers, values);
  return inside;
}

void* cell_of(const Warp& warp, Slot slot, unsigned bytes, unsigned lane) {
  return bytes == 8 ? static_cast<void*>(warp.row<std::uint64_t>(slot) + lane)
                    : warp.row<std::uint32_t>(slot) + lane;
}

void load_from_surface(Warp& warp, const Instruction& instruction, const Texture& surface) {
  const unsigned count = instruction.ir->result_count;
  const unsigned each = size_of(instruction.ir->type);
  Pointers pointers;
  const LaneMask inside =
      reach_surface(warp, instruction, surface, AccessKind::read, count * each, pointers);
  for_each_lane(warp.mask, [&](unsigned lane) {
    for (unsigned i = 0; i < count; ++i) {
      std::uint64_t value = 0;
      if ((inside & lane_bit[lane]) != 0)
        std::memcpy(&value, pointers[lane] + std::size_t{i} * each, each);
      std::memcpy(cell_of(warp, instruction.operands[i], each, lane), &value, std::max(each, 4U));
    }
  });
}

void store_to_surface(Warp& warp, const Instruction& instruction, const Texture& surface) {
  const auto& request = instruction.ir->detail<SurfaceRequest>();
  const unsigned each = size_of(instruction.ir->type);
  std::array<Parcel, warp_size> parcels{};
  std::array<const std::byte*, warp_size> values;
  for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = parcels[lane].data();
  for_each_lane(warp.mask, [&](unsigned lane) {
    Parcel& parcel = parcels[lane];
    for (unsigned i = 0; i < request.count; ++i) {
      std::memcpy(&parcel[std::size_t{i} * each],
                  cell_of(warp, instruction.operands[5 + i], each, lane), each);
    }
    if (request.is_formatted)
      texture::pack(surface.format, std::bit_cast<Texel>(parcel), parcel.data());
  });
  const unsigned bytes =
      request.is_formatted ? surface.format.element_bytes() : request.count * each;
  Pointers pointers;
  for_each_lane(
      reach_surface(warp, instruction, surface, AccessKind::write, bytes, pointers, values.data()),
      [&](unsigned lane) { std::memcpy(pointers[lane], values[lane], bytes); });
}

template <class T>
void reduce_into_surface(Warp& warp, const Instruction& instruction, const Texture& surface) {
  const ir::Instruction& step = *instruction.ir;
  const bool compares_signed = step.detail<SurfaceRequest>().is_formatted
                                   ? surface.format.is_signed()
                                   : is_signed(step.type);
  const T flip = compares_signed ? T{1} << (8 * sizeof(T) - 1) : 0;
  const auto combine = [&](T a, T b) -> T {
    switch (step.as<ir::Reduction>()) {
      case ir::Reduction::add: return a + b;
      case ir::Reduction::min: return (a ^ flip) < (b ^ flip) ? a : b;
      case ir::Reduction::max: return (a ^ flip) > (b ^ flip) ? a : b;
      case ir::Reduction::and_: return a & b;
      default: return a | b;
    }
  };
  const Source<T> values{warp, instruction.operands[5]};
  Pointers pointers;
  const LaneMask inside =
      reach_surface(warp, instruction, surface, AccessKind::atomic, sizeof(T), pointers);
  for_each_lane(inside, [&](unsigned lane) {
    const std::atomic_ref<T> element{*reinterpret_cast<T*>(pointers[lane])};
    for (T old = element.load(); !element.compare_exchange_weak(old, combine(old, values[lane]));) {
    }
  });
}

Choice choose_surface_reduction(const ir::Instruction& step) {
  return size_of(step.type) == 8 ? on_objects<reduce_into_surface<std::uint64_t>, true>
                                 : on_objects<reduce_into_surface<std::uint32_t>, true>;
}

}  // namespace

void register_surfaces(HandlerTable& table) {
  table.add(Opcode::surface_load, on_objects<load_from_surface, true>);
  table.add(Opcode::surface_store, on_objects<store_to_surface, true>);
  table.add(Opcode::surface_reduce, choose_surface_reduction);
}

}  // namespace cujit::sim
