// cp.async and cp.async.bulk. A copy completes as soon as it is issued, which is one of the orders
// that hardware may choose, so there is never anything to wait for.
// Operands: the destination's address, the source's, and how many bytes to read.

#include <algorithm>
#include <cstring>

#include "sim/exec/decode/function_builder.hpp"
#include "sim/exec/instructions/access.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/mbarrier.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr std::uint8_t largest_piece = 16;
using Pieces = std::array<std::array<std::byte, largest_piece>, warp_size>;

Addresses addresses_in(const Lanes& lanes, Slot slot, uint64_t offset) {
  Addresses addresses;
  const Source<uint64_t> bases{lanes, slot};
  for (unsigned lane = 0; lane < warp_size; ++lane) addresses[lane] = bases[lane] + offset;
  return addresses;
}

/// Reads `size` bytes at `offset` from the source into the same place of the pieces, in `lanes`.
void read_pieces(Warp& warp, const Instruction& instruction, LaneMask lanes, Space space,
                 uint64_t offset, std::uint8_t size, Pieces& pieces) {
  if (lanes == 0) return;
  const LaneMask all = std::exchange(warp.mask, lanes);
  Pointers from;
  resolve(warp, instruction, AccessMode{.space = space, .size = size},
          addresses_in(warp, instruction.operands[1], offset), from);
  for_each_lane(lanes, [&](unsigned lane) {
    std::memcpy(&pieces[lane][offset % largest_piece], from[lane], size);
  });
  warp.mask = all;
}

void write_pieces(Warp& warp, const Instruction& instruction, Space space, uint64_t offset,
                  std::uint8_t size, Pieces& pieces) {
  Pointers values;
  for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = pieces[lane].data();
  Pointers to;
  resolve(warp, instruction, AccessMode{.space = space, .kind = AccessKind::write, .size = size},
          addresses_in(warp, instruction.operands[0], offset), to, values.data());
  for_each_lane(warp.mask, [&](unsigned lane) { std::memcpy(to[lane], values[lane], size); });
}

/// Copies `Instruction::mode` bytes, of which those past the bytes to read are zero.
void copy(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto size = static_cast<std::uint8_t>(instruction.mode);
  const Source<uint32_t> wanted{lanes, instruction.operands[2]};
  const LaneMask whole =
      lanes.mask & lanes_where([&](unsigned lane) { return wanted[lane] >= size; });
  Pieces pieces{};
  read_pieces(warp, instruction, whole, Space::global, 0, size, pieces);
  for (uint32_t byte = 0; whole != lanes.mask && byte < size; ++byte) {
    const LaneMask reading = lanes_where([&](unsigned lane) { return byte < wanted[lane]; });
    read_pieces(warp, instruction, reading & lanes.mask & ~whole, Space::global, byte, 1, pieces);
  }
  write_pieces(warp, instruction, Space::shared, 0, size, pieces);
}

/// `Instruction::mode` is the destination's space, and the source's above it.
void copy_bulk(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const Source<uint32_t> sizes{lanes, instruction.operands[2]};
  const LaneMask all = lanes.mask;
  Pieces pieces{};
  for (uint64_t offset = 0;; offset += largest_piece) {
    lanes.mask = all & lanes_where([&](unsigned lane) { return offset < sizes[lane]; });
    if (lanes.mask == 0) return;
    read_pieces(warp, instruction, lanes.mask, static_cast<Space>(instruction.mode >> 8U), offset,
                largest_piece, pieces);
    write_pieces(warp, instruction, static_cast<Space>(instruction.mode & 0xffU), offset,
                 largest_piece, pieces);
  }
}

uint32_t unless_ignored(bool is_ignored, Mode size) { return is_ignored ? 0 : size.bits; }

/// The optional fourth operand is a count of bytes to read, or a predicate to read none.
Slot bytes_to_read(Decoder& decoder, uint32_t size, bool is_given) {
  if (!is_given) return decoder.constant(size, Type::u32);
  const Binding* const named = decoder.function().find_local(decoder.operand(3).name);
  if (named == nullptr || named->variable == nullptr || named->variable->type != Type::pred) {
    return decoder.source(3, Type::u32);
  }
  const Slot bytes = decoder.function().temporary(Type::u32);
  decoder.emit(lanewise<unless_ignored>, {bytes, decoder.source(3, Type::pred)}, size);
  return bytes;
}

void decode_bulk(Decoder& decoder) {
  const Space to = accept_space(decoder);
  const Space from = accept_space(decoder);
  if (to == Space::generic || from == Space::generic) decoder.unsupported();
  if (decoder.accept("multicast::cluster")) decoder.unsupported("clusters");
  const bool signals = decoder.accept("mbarrier::complete_tx::bytes");
  if (!signals) decoder.accept("bulk_group");
  accept_cache_hints(decoder, signals ? 4 : 3);
  const Slot bytes = decoder.source(2, Type::u32);
  decoder.emit(copy_bulk, {address_row(decoder, 0, to), address_row(decoder, 1, from), bytes},
               static_cast<uint32_t>(to) | static_cast<uint32_t>(from) << 8U);
  if (signals) emit_mbarrier_completion(decoder, 3, bytes);
}

void decode_cp(Decoder& decoder) {
  if (decoder.accept("tensor")) decoder.unsupported("tensor maps");
  if (decoder.accept_one_of({"reduce", "prefetch"})) decoder.unsupported();
  if (!decoder.accept("async")) decoder.malformed(".async is missing");
  const bool is_bulk = decoder.accept("bulk");
  if (decoder.accept_one_of({"commit_group", "wait_all"})) return;
  if (decoder.accept("wait_group")) {
    decoder.accept("read");
    if (!decoder.literal(0)) decoder.malformed("the count must be a constant");
    return;
  }
  if (is_bulk) return decode_bulk(decoder);
  if (decoder.accept("mbarrier")) {
    if (!decoder.accept("arrive") || decoder.type() != Type::b64) decoder.unsupported();
    return emit_mbarrier_arrival(decoder, 0, accept_space(decoder), !decoder.accept("noinc"));
  }

  const Space to = accept_space(decoder);
  if (to != Space::shared || accept_space(decoder) != Space::global) {
    decoder.malformed("it copies to .shared from .global");
  }
  const std::int64_t size = decoder.literal(2).value_or(0);
  if (size != 4 && size != 8 && size != 16) decoder.malformed("it copies 4, 8 or 16 bytes");
  const bool has_policy = decoder.accept("L2::cache_hint");
  if (has_policy) decoder.source(decoder.operand_count() - 1, Type::b64);
  accept_cache_hints(decoder, 0);
  const auto bytes = static_cast<uint32_t>(size);
  decoder.emit(copy,
               {address_row(decoder, 0, Space::shared), address_row(decoder, 1, Space::global),
                bytes_to_read(decoder, bytes, decoder.operand_count() > (has_policy ? 4 : 3))},
               bytes);
}

}  // namespace

void register_async_copy(OpcodeTable& table) { table.add("cp", decode_cp); }

}  // namespace cujit::sim
