// tex, tld4 and txq. A texel is read as global memory is, so the checks see it.

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/image_objects.hpp"
#include "sim/exec/texture/footprint.hpp"
#include "sim/exec/texture/texel.hpp"

namespace cujit::sim {
namespace {

using texture::Footprint;
using Footprints = std::array<Footprint, warp_size>;
using Taps = std::array<std::array<Texel, 16>, warp_size>;
using Samples = std::array<Texel, warp_size>;

AccessMode texel_access(const Texture& image) {
  return AccessMode{.space = Space::global,
                    .size = static_cast<std::uint8_t>(image.format.element_bytes())};
}

void locate_samples(const Warp& warp, const Instruction& instruction, const Texture& image,
                    Footprints& footprints) {
  const auto& request = instruction.ir->detail<SampleRequest>();
  const Slot* const sources = instruction.operands + instruction.ir->result_count;
  for_each_lane(warp.mask, [&](unsigned lane) {
    const Slot* next = sources + 1;
    const auto take = [&] { return Source<float>{warp, *next++}[lane]; };
    texture::Query query{std::bit_cast<std::uint32_t>(take()), {take(), take(), take()}};
    if (request.level == SampleRequest::Level::given) query.level = take();
    if (request.level == SampleRequest::Level::from_gradients)
      query.gradients = {{{take(), take(), take()}, {take(), take(), take()}}};
    for (unsigned axis = 0; axis < 3 && request.has_offsets; ++axis)
      query.offsets[axis] = std::bit_cast<std::int32_t>(take());
    locate(image, request, query, footprints[lane]);
  });
}

/// Reads tap after tap, each for all lanes. One with no weight is not read.
void read_taps(Warp& warp, const Instruction& instruction, const Texture& image,
               const Footprints& footprints, Taps& taps) {
  std::optional<Texel> border;
  Addresses addresses{};
  Pointers pointers;
  for (unsigned tap = 0, count = 1; tap < count; ++tap) {
    LaneMask readers = 0;
    for_each_lane(warp.mask, [&](unsigned lane) {
      const Footprint& footprint = footprints[lane];
      count = std::max(count, 4 * footprint.squares);
      if ((tap != 0 && tap >= 4 * footprint.squares) || footprint.weights[tap] == 0) return;
      addresses[lane] = footprint.addresses[tap];
      if (addresses[lane] != Footprint::border) {
        readers |= lane_bit[lane];
        return;
      }
      if (!border) border = texture::border_texel(image.format, image.border);
      taps[lane][tap] = *border;
    });
    if (readers == 0) continue;
    const OnlyLanes only{warp, readers};
    resolve(warp, instruction, texel_access(image), addresses, pointers);
    for_each_lane(readers, [&](unsigned lane) {
      taps[lane][tap] =
          texture::unpack(image.format, pointers[lane], footprints[lane].indices[tap]);
    });
  }
}

Texel value_of_sample(const TexelFormat& format, int gathered, const Footprint& footprint,
                      const std::array<Texel, 16>& taps) {
  if (footprint.squares == 0)
    return footprint.weights[0] != 0 ? texture::convert(format, taps[0]) : Texel{};
  if (gathered < 0)
    return texture::blend(format, taps.data(), footprint.weights.data(), footprint.squares);
  const auto at = [&](unsigned tap) {
    std::array<std::int16_t, 4> weights{};
    weights[tap] = texture::whole_weight;
    // What lies past a cube's corner is the mean of the three texels there.
    const bool is_corner = footprint.weights[tap] == 0;
    constexpr std::array<std::int16_t, 4> thirds{0, 85, 85, 86};
    for (unsigned i = 0; i < 4 && is_corner; ++i) weights[tap ^ i] = thirds[i];
    // Signed bytes go through the filter, which gives them 16 bits.
    const Texel value = is_corner || format.kind == TexelFormat::Kind::snorm
                            ? texture::blend(format, taps.data(), weights.data(), 1)
                            : texture::convert(format, taps[tap]);
    return value[static_cast<unsigned>(gathered)];
  };
  return {at(2), at(3), at(1), at(0)};
}

/// The most common sample, which needs no footprint.
void read_single_elements(Warp& warp, const Instruction& instruction, const Texture& image,
                          Samples& samples) {
  const Slot* const sources = instruction.operands + instruction.ir->result_count;
  const auto row = [&](unsigned i) { return warp.row<std::uint32_t>(sources[i]); };
  Addresses addresses;
  texture::locate_elements(image, instruction.ir->detail<SampleRequest>(),
                           {row(1), row(2), row(3), row(4)}, addresses.data());
  const TexelFormat format = image.format;
  const LaneMask readers =
      warp.mask & lanes_where([&](unsigned lane) { return addresses[lane] != Footprint::border; });
  if (readers != warp.mask) {
    samples.fill(image.is_buffer
                     ? Texel{}
                     : texture::convert(format, texture::border_texel(format, image.border)));
  }
  if (readers == 0) return;
  const OnlyLanes only{warp, readers};
  Pointers pointers;
  resolve(warp, instruction, texel_access(image), addresses, pointers);
  const bool is_one_word = format.bits == 32 && format.channels == 1;
  for_each_lane(readers, [&](unsigned lane) {
    samples[lane] = is_one_word
                        ? Texel{*reinterpret_cast<const std::uint32_t*>(pointers[lane])}
                        : texture::convert(format, texture::unpack(format, pointers[lane], 0));
  });
}

void sample_texture(Warp& warp, const Instruction& instruction, const Texture& image) {
  const ir::Instruction& step = *instruction.ir;
  const auto& request = step.detail<SampleRequest>();
  if (image.is_anisotropic && request.level == SampleRequest::Level::from_gradients) {
    throw Trap{FaultKind::unsupported, first_lane(warp.mask),
               "the simulator does not support anisotropic filtering"};
  }
  Samples samples;
  if (texture::reads_single_elements(image, request)) {
    read_single_elements(warp, instruction, image, samples);
  } else {
    Footprints footprints;
    Taps taps;
    locate_samples(warp, instruction, image, footprints);
    read_taps(warp, instruction, image, footprints, taps);
    for_each_lane(warp.mask, [&](unsigned lane) {
      samples[lane] = value_of_sample(image.format, request.gathered, footprints[lane], taps[lane]);
    });
  }
  const unsigned count = step.result_count - 1U;
  for_each_lane(step.type == Type::f16 || step.type == Type::f16x2 ? warp.mask : 0,
                [&](unsigned lane) {
                  Texel& value = samples[lane];
                  for (std::uint32_t& channel : value) channel = texture::narrow_to_half(channel);
                  if (count == 2) value = {value[0] | value[1] << 16U, value[2] | value[3] << 16U};
                });
  for (unsigned i = 0; i < count; ++i)
    write_active(warp, instruction.operands[i], [&](unsigned lane) { return samples[lane][i]; });
  warp.set_predicate(instruction.operands[count], all_lanes);  // No array is sparse.
}

/// The layers count as the axis after the last.
void measure_image(Warp& warp, const Instruction& instruction, const Texture& image) {
  const unsigned axis = instruction.ir->variant;
  const Geometry shape = image.geometry;
  const Source<std::uint32_t> levels{warp, instruction.operands[2]};
  write_active(warp, instruction.operands[0], [&](unsigned lane) {
    if (levels[lane] >= image.levels.size()) return 0U;
    const auto& size = image.levels[levels[lane]].size;
    std::int64_t extent = axis < shape.axes ? size[axis] : 0;
    if (axis == shape.axes && (shape.is_layered || (shape.is_cube && image.is_surface))) {
      extent = shape.is_cube && !image.is_surface ? size[2] / 6 : size[2];
    } else if (axis == 1 && shape.axes == 1 && !image.is_surface && !image.is_buffer) {
      extent = 1;
    }
    return static_cast<std::uint32_t>(extent);
  });
}

}  // namespace

void register_textures(HandlerTable& table) {
  table.add(Opcode::sample, on_objects<sample_texture, false>);
  table.add(Opcode::texture_size, on_objects<measure_image, false>);
  table.add(Opcode::surface_size, on_objects<measure_image, true>);
}

}  // namespace cujit::sim
