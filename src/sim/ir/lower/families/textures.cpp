// tex, tld4, txq, suld, sust, sured and suq, on texture and surface objects.

#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/texture.hpp"

namespace cujit::sim::ir {
namespace {

constexpr Value no_coordinate = Value::constant(0, Type::b32);

Geometry require_geometry(Decoder& decoder) {
  if (decoder.accept_one_of({"2dms", "a2dms"})) decoder.unsupported("multi-sample textures");
  constexpr Geometry geometries[] = {
      {1}, {2}, {3}, {1, true}, {2, true}, {2, false, true}, {2, true, true}};
  return geometries[decoder.require_one_of({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"})];
}

unsigned coordinate_count(Geometry geometry) { return geometry.is_cube ? 3 : geometry.axes; }

/// Appends the first `count` numbers of a vector, which may have more.
void append_numbers(Decoder& decoder, Values& values, const ptx::Operand& vector, Type type,
                    unsigned count, bool starts_with_layer = false) {
  const bool is_listed = vector.kind == ptx::Operand::Kind::vector;
  if (is_listed && vector.elements.size() < count) decoder.malformed("too few coordinates");
  const ptx::Variable* whole = is_listed ? nullptr : decoder.function().register_named(vector.name);
  const bool is_scalar = count == 1 && (whole == nullptr || whole->vector == 1);
  for (unsigned i = 0; i < count; ++i) {
    const Type each = starts_with_layer && i == 0 ? Type::u32 : type;
    values.push_back(is_listed   ? decoder.function().source(vector.elements[i], each)
                     : is_scalar ? decoder.function().source(vector, each)
                                 : decoder.function().source(vector, each, i));
  }
}

void append_triple(Decoder& decoder, Values& values, std::size_t index, Type type, unsigned count) {
  append_numbers(decoder, values, decoder.operand(index), type, count);
  values.insert(values.end(), 3 - count, no_coordinate);
}

Value object_of(Decoder& decoder, const ptx::Operand& address) {
  if (address.kind != ptx::Operand::Kind::address) decoder.malformed("expected [object, ...]");
  const bool is_reference = decoder.function().register_named(address.name) == nullptr;
  if (is_reference || address.elements.size() > 1)
    decoder.unsupported("texture, sampler and surface references");
  ptx::Operand object;
  object.name = address.name;
  return decoder.function().source(object, Type::b64);
}

/// From `[object, {coordinates}]`: the object, the layer and three coordinates.
Values place_of(Decoder& decoder, std::size_t index, Geometry geometry, Type type) {
  const ptx::Operand& address = decoder.operand(index);
  Values values{object_of(decoder, address)};
  if (address.elements.empty()) decoder.malformed("the coordinates are missing");
  if (!geometry.is_layered) values.push_back(no_coordinate);
  append_numbers(decoder, values, address.elements[0], type,
                 coordinate_count(geometry) + geometry.is_layered, geometry.is_layered);
  values.resize(5, no_coordinate);
  return values;
}

Values texels_of(Decoder& decoder, Type type, unsigned count) {
  if (!decoder.is_pair(0)) return decoder.destinations(0, type, count);
  const ptx::Operand& vector = decoder.operand(0).elements[0];
  const bool is_listed = vector.kind == ptx::Operand::Kind::vector;
  if (is_listed && vector.elements.size() != count) decoder.malformed("a wrong number of results");
  Values results;
  for (unsigned i = 0; i < count; ++i) {
    results.push_back(is_listed ? decoder.function().destination(vector.elements[i], type)
                                : decoder.function().destination(vector, type, i));
  }
  return results;
}

/// The results are the texel's channels, and whether it is resident.
void decode_sample(Decoder& decoder) {
  using Level = SampleRequest::Level;
  SampleRequest request{require_geometry(decoder)};
  if (decoder.opcode() == "tld4") {
    request.gathered = static_cast<int>(decoder.require_one_of({"r", "g", "b", "a"}));
  } else {
    request.level = Level(decoder.accept_one_of({"base", "level", "grad"}).value_or(0));
  }
  const bool is_packed = decoder.require_one_of({"v4", "v2"}) == 1;
  const Type type = is_packed ? decoder.type_among({Type::f16x2})
                              : decoder.type_among({Type::u32, Type::s32, Type::f32, Type::f16});
  const Type coordinate = decoder.type_among({Type::s32, Type::f32});
  request.has_indices = coordinate == Type::s32;
  if (request.has_indices && (request.geometry.is_cube || request.gathered >= 0))
    decoder.reject(coordinate);

  Values sources = place_of(decoder, 1, request.geometry, coordinate);
  const unsigned count = coordinate_count(request.geometry);
  std::size_t next = 2;
  if (request.level == Level::given) sources.push_back(decoder.source(next++, coordinate));
  while (request.level == Level::from_gradients && next < 4)
    append_triple(decoder, sources, next++, Type::f32, count);
  request.has_offsets = next < decoder.operand_count() && decoder.vector_size(next) != 0;
  if (request.has_offsets) append_triple(decoder, sources, next++, Type::s32, count);
  // A depth to compare with has no effect, since no call can turn comparisons on.
  if (next < decoder.operand_count()) decoder.source(next, Type::f32);

  Values results = texels_of(decoder, type, is_packed ? 2 : 4);
  results.push_back(decoder.second_destination(0));
  decoder.emit({Opcode::sample, type}, results, sources).keep(request);
}

void decode_surface(Decoder& decoder) {
  SurfaceRequest request{require_geometry(decoder)};
  if (request.geometry.is_cube) decoder.malformed("a surface has no .cube geometry");
  request.is_formatted = decoder.require_one_of({"b", "p"}) == 1;
  request.outside = SurfaceRequest::Outside(decoder.require_one_of({"trap", "clamp", "zero"}));
  decoder.accept_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  Operation operation{decoder.opcode() == "suld"   ? Opcode::surface_load
                      : decoder.opcode() == "sust" ? Opcode::surface_store
                                                   : Opcode::surface_reduce};
  const bool loads = operation.opcode == Opcode::surface_load;
  if (operation.opcode == Opcode::surface_reduce) {
    operation.variant = decoder.require_one_of({"add", "min", "max", "and", "or"});
    operation.type =
        decoder.type_among({Type::b32, Type::u32, Type::s32, Type::b64, Type::u64, Type::s64});
  } else {
    if (const auto vector = decoder.accept_one_of({"v2", "v4"})) request.count = *vector ? 4 : 2;
    operation.type = decoder.type_among({Type::b8, Type::b16, Type::b32, Type::b64});
    if (request.is_formatted && loads) decoder.unsupported();
    if (request.is_formatted && operation.type != Type::b32) decoder.reject(operation.type);
  }
  if (size_of(operation.type) * request.count > 16) decoder.malformed("more than 16 bytes");

  Values sources = place_of(decoder, loads ? 1 : 0, request.geometry, Type::s32);
  for (const Value& value : loads ? Values{} : decoder.sources(1, operation.type, request.count))
    sources.push_back(value);
  const Values results = loads ? decoder.destinations(0, operation.type, request.count) : Values{};
  decoder.emit(operation, results, sources).keep(request);
}

/// The sources are the object and a level.
void decode_image_size(Decoder& decoder) {
  const bool has_level = decoder.opcode() == "txq" && decoder.accept("level");
  const auto axis = decoder.accept_one_of({"width", "height", "depth"});
  if (!axis) decoder.unsupported("NVIDIA's driver refuses it too, for an object");
  decoder.type_among({Type::b32});
  const Values sources{object_of(decoder, decoder.operand(1)),
                       has_level ? decoder.source(2, Type::s32) : no_coordinate};
  decoder.emit({decoder.opcode() == "txq" ? Opcode::texture_size : Opcode::surface_size, Type::b32,
                0, *axis},
               {decoder.destination(0, Type::b32)}, sources);
}

}  // namespace

void register_textures(OpcodeTable& table) {
  table.add({"tex", "tld4"}, decode_sample);
  table.add({"suld", "sust", "sured"}, decode_surface);
  table.add({"txq", "suq"}, decode_image_size);
}

}  // namespace cujit::sim::ir
