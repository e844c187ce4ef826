// mma, wmma, ldmatrix, stmatrix and movmatrix.

#include <algorithm>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/families/fragment.hpp"

namespace cujit::sim::ir {
namespace {

/// Takes `.sync` and `.aligned`, which every matrix instruction has.
void accept_sync_aligned(Decoder& decoder) {
  if (!decoder.accept("sync")) decoder.malformed(".sync is missing");
  decoder.accept("aligned");
}

constexpr Value whole_warp = Value::constant(~0U, Type::b32);

void append(Values& to, const Values& more) { to.insert(to.end(), more.begin(), more.end()); }

Shape accept_shape(Decoder& decoder) {
  static constexpr std::pair<std::string_view, Shape> shapes[] = {
      {"m8n8k4", {8, 8, 4}},     {"m8n8k16", {8, 8, 16}},   {"m16n8k4", {16, 8, 4}},
      {"m16n8k8", {16, 8, 8}},   {"m16n8k16", {16, 8, 16}}, {"m16n8k32", {16, 8, 32}},
      {"m16n8k64", {16, 8, 64}}, {"m16n16k8", {16, 16, 8}}, {"m16n16k16", {16, 16, 16}},
      {"m32n8k16", {32, 8, 16}}, {"m8n32k16", {8, 32, 16}}};
  for (const auto& [name, shape] : shapes) {
    if (decoder.accept(name)) return shape;
  }
  decoder.unsupported("this shape");
}

bool suits(Shape shape, Type factor, bool is_sparse) {
  const unsigned row_bytes = shape.k * size_of(factor);
  const bool is_tile = shape.m == 16 && shape.n == 8;
  if (is_sparse) return is_tile && factor != Type::f64 && (row_bytes == 32 || row_bytes == 64);
  if (factor == Type::f64) return shape.m <= 16 && shape.n == 8 && shape.k <= 16;
  return row_bytes <= 32 && (is_tile || (factor != Type::e4m3 && factor != Type::e5m2));
}

/// Of a sparse A. Each group of four lanes has one word of metadata for each 32 bytes that two rows
/// store, or two for elements of one byte.
unsigned accept_selector(Decoder& decoder, Shape shape, Type factor) {
  const unsigned words = shape.k * size_of(factor) / (size_of(factor) == 1 ? 16 : 32);
  const auto selector = decoder.literal(5);
  if (!selector || *selector < 0 || *selector >= 4 / words) {
    decoder.malformed("its sparsity selector is out of range");
  }
  return static_cast<unsigned>(*selector);
}

void decode_matrix_product(Decoder& decoder, bool is_wmma) {
  accept_sync_aligned(decoder);
  const bool is_sparse = !is_wmma && decoder.accept_one_of({"sp", "sp::ordered_metadata"});
  Product product;
  const Shape shape = product.shape = accept_shape(decoder);
  const auto a_layout = decoder.accept_one_of({"row", "col"});
  const auto b_layout = decoder.accept_one_of({"row", "col"});
  if (!a_layout || !b_layout) decoder.malformed("it needs two layouts");
  if (decoder.accept_one_of({"s4", "u4", "b1", "e2m1", "e2m3", "e3m2"})) {
    decoder.unsupported("elements of less than a byte");
  }

  // wmma on halves names only the types of D and C.
  const Type d = decoder.type();
  const Type second = decoder.type();
  const auto third = is_wmma ? decoder.accept_type() : decoder.type();
  const Type a = third ? second : Type::f16;
  const Type b = third.value_or(Type::f16);
  const Type c = third ? decoder.type() : second;
  for (const Type type : {a, b, c}) {
    if (is_float(type) != is_float(d) || (type == Type::f64) != (d == Type::f64) ||
        size_of(a) != size_of(b)) {
      decoder.malformed("its types do not go together");
    }
  }
  if (!suits(shape, a, is_sparse)) decoder.malformed("its shape does not suit its types");
  if (d == Type::s32) product.saturates = decoder.accept("satfinite");
  if (d == Type::f64) decoder.accept("rn");
  if (is_wmma && a == Type::tf32 && shape.k == 8) product.steps = 2;

  if (shape == Shape{8, 8, 4} && a == Type::f16 && b == a) {
    const auto sums = [&](Type type) {
      if (type != Type::f16 && type != Type::f32) decoder.unsupported("this type");
      return Fragment{type, 2 * size_of(type), 2 * size_of(type)};
    };
    product.is_in_quads = true;
    product.is_a_by_rows = *a_layout == 0;
    product.is_b_by_rows = *b_layout == 0;
    product.d = sums(d);
    product.a = product.b = {a, 2, 2};
    product.c = sums(c);
  } else {
    if (!is_wmma && (*a_layout != 0 || *b_layout != 1)) decoder.malformed("it must be .row.col");
    const Shape stored{shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k};
    product.d = make_fragment(decoder, MatrixRole::accumulator, shape, d, is_wmma);
    product.a = make_fragment(decoder, MatrixRole::a, stored, a, is_wmma);
    product.b = make_fragment(decoder, MatrixRole::b, shape, b, is_wmma);
    product.c = make_fragment(decoder, MatrixRole::accumulator, shape, c, is_wmma);
  }

  const Values results = decoder.destinations(0, product.d.register_type(), product.d.registers);
  Values sources{whole_warp};
  for (std::size_t index = 1; const Fragment* input : {&product.a, &product.b, &product.c}) {
    append(sources, decoder.sources(index++, input->register_type(), input->registers));
  }
  if (is_sparse) {
    sources.push_back(decoder.source(4, Type::b32));
    product.selector = accept_selector(decoder, shape, a);
  }
  decoder.emit({Opcode::multiply_matrices, d, 0, 0, a}, results, sources).keep(product);
}

void decode_mma(Decoder& decoder) { decode_matrix_product(decoder, false); }

/// A load or store of `count` registers, with the address and then `more` as its last sources.
Instruction& emit_matrix_access(Decoder& decoder, const Operation& operation, unsigned count,
                                const Values& more) {
  const bool stores = operation.access.kind == AccessKind::write;
  Values sources{whole_warp};
  if (stores) append(sources, decoder.sources(1, operation.type, count));
  sources.push_back(whole_address(decoder, stores ? 0 : 1, operation.access.space));
  append(sources, more);
  return decoder.emit(operation, stores ? Values{} : decoder.destinations(0, operation.type, count),
                      sources);
}

void accept_tile_shape(Decoder& decoder) {
  accept_sync_aligned(decoder);
  if (!decoder.accept("m8n8") || decoder.type() != Type::b16) decoder.unsupported();
}

void decode_tile_access(Decoder& decoder) {
  accept_tile_shape(decoder);
  const bool stores = decoder.opcode() == "stmatrix";
  const auto log_count = decoder.accept_one_of({"x1", "x2", "x4"});
  if (!log_count) decoder.malformed("it needs .x1, .x2 or .x4");
  const unsigned count = 1U << *log_count;
  const AccessMode mode{
      .space = accept_space(decoder),
      .kind = stores ? AccessKind::write : AccessKind::read,
      .size = tile_row_bytes,
      .extra = static_cast<std::uint8_t>(count + (decoder.accept("trans") ? transposes : 0))};
  emit_matrix_access(decoder, {.opcode = Opcode::move_tiles, .access = mode}, count, {});
}

void decode_movmatrix(Decoder& decoder) {
  accept_tile_shape(decoder);
  if (!decoder.accept("trans")) decoder.malformed(".trans is missing");
  decoder.emit({Opcode::transpose_tile}, {decoder.destination(0, Type::b32)},
               {whole_warp, decoder.source(1, Type::b32)});
}

void decode_wmma(Decoder& decoder) {
  if (decoder.accept("mma")) return decode_matrix_product(decoder, true);
  const auto direction = decoder.accept_one_of({"load", "store"});
  const auto matrix = decoder.accept_one_of({"a", "b", "c", "d"});
  const auto layout = decoder.accept_one_of({"row", "col"});
  if (!direction || !matrix || !layout)
    decoder.malformed("it needs an action, a matrix and a layout");
  accept_sync_aligned(decoder);
  const bool stores = *direction == 1;
  const Shape shape = accept_shape(decoder);
  const MatrixRole role = static_cast<MatrixRole>(std::min(*matrix, 2U));
  const StoredFragment fragment = place_fragment(
      make_fragment(decoder, role, shape, decoder.type(), true), role, shape, *layout == 0);
  const AccessMode mode{.space = accept_space(decoder),
                        .kind = stores ? AccessKind::write : AccessKind::read,
                        .size = static_cast<std::uint8_t>(size_of(fragment.type))};

  const Value stride = decoder.operand_count() > 2 ? decoder.source(2, Type::u32)
                                                   : Value::constant(fragment.line, Type::u32);
  emit_matrix_access(
      decoder, {.opcode = Opcode::move_fragment, .type = fragment.register_type(), .access = mode},
      fragment.registers, {stride})
      .keep(fragment);
}

}  // namespace

void register_matrices(OpcodeTable& table) {
  table.add("mma", decode_mma);
  table.add("wmma", decode_wmma);
  table.add({"ldmatrix", "stmatrix"}, decode_tile_access);
  table.add("movmatrix", decode_movmatrix);
}

}  // namespace cujit::sim::ir
