#include "sim/exec/matrix/flight.hpp"

#include <algorithm>
#include <cstring>

#include "sim/exec/matrix/tiles.hpp"
#include "sim/exec/matrix/twin.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/bounds.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;

// The sources of a `warpgroup_multiply`.
enum GroupSource : std::uint8_t { adds_source, metadata_source, b_source, a_source };

/// Of a row of A as it is stored, whatever its type.
constexpr unsigned a_row_bytes = 32;

const Slot* sources_of(const Instruction& instruction) {
  return instruction.operands + instruction.ir->result_count;
}

std::vector<uint32_t> checked_chunks(Warp& warp, const Instruction& instruction,
                                     const OperandLines& lines) {
  std::vector<uint32_t> chunks;
  list_chunks(lines, chunks);
  const AccessMode mode{.space = Space::shared, .size = chunk_bytes};
  for (std::size_t done = 0; warp.bounds != nullptr && done < chunks.size(); done += warp_size) {
    Addresses addresses;
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      addresses[lane] = chunks[std::min(done + lane, chunks.size() - 1)];
    }
    check_variables(warp, mode, addresses);
  }
  resolve_lane(warp, instruction, 0, mode, warp.block.shared_origin() + std::ranges::max(chunks));
  return chunks;
}

void append_ranges(const std::vector<uint32_t>& chunks, std::vector<AsyncAccess::Range>& ranges) {
  for (const uint32_t chunk : chunks) {
    AsyncAccess::Range* const last = ranges.empty() ? nullptr : &ranges.back();
    if (last != nullptr &&
        (chunk == last->address + last->bytes || chunk + chunk_bytes == last->address)) {
      *last = {std::min<std::uint64_t>(last->address, chunk), last->bytes + chunk_bytes};
    } else {
      ranges.push_back({chunk, chunk_bytes});
    }
  }
}

void copy_chunks(const std::byte* shared, const std::vector<uint32_t>& chunks, void* to) {
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    std::memcpy(static_cast<std::byte*>(to) + i * chunk_bytes, shared + chunks[i], chunk_bytes);
  }
}

/// A warp's part of D has 16 rows, so its columns do not matter.
TilePlace place_of_result(uint32_t result, Type type) {
  return TilePlace::of_sum(result, size_of(type), 2, 0);
}

}  // namespace

Flight::Flight(Warp& warp, const Instruction& instruction, const Flight* peer)
    : instruction{instruction},
      product{instruction.ir->detail<ir::GroupProduct>()},
      site{warp.site(instruction)},
      adds{(warp.predicate(sources_of(instruction)[adds_source]) & 1U) != 0},
      takers(std::size_t{2} * instruction.ir->result_count, 1),
      sums_{std::make_unique<uint32_t[]>(std::size_t{product.shape.n} * strip_rows)} {
  const Slot* const sources = sources_of(instruction);
  std::memcpy(&metadata_, warp.row<uint32_t>(sources[metadata_source]), sizeof metadata_);

  const OperandLines b{*warp.row<std::uint64_t>(sources[b_source]), 0, product.shape.n,
                       product.shape.k * size_of(product.b.type), product.b.is_transposed};
  if (peer != nullptr && &peer->instruction == &instruction && peer->b_->lines == b) {
    b_ = peer->b_;
  } else {
    b_ = std::make_shared<SharedColumns>();
    b_->lines = b;
    b_->chunks = checked_chunks(warp, instruction, b);
    if (warp.observer != nullptr) append_ranges(b_->chunks, b_->ranges);
  }
  ranges = b_->ranges;

  if (product.has_a_in_registers) {
    a_in_use = 0xf;
    for (std::size_t i = 0; i < a_rows.size(); ++i) {
      std::memcpy(&a_rows[i], warp.row<uint32_t>(a_slots()[i]), sizeof a_rows[i]);
    }
    return;
  }
  a_chunks_ = checked_chunks(
      warp, instruction,
      {*warp.row<std::uint64_t>(sources[a_source]), warp.index % warps_in_group * strip_rows,
       strip_rows, a_row_bytes, product.a.is_transposed});
  if (warp.observer != nullptr) append_ranges(a_chunks_, ranges);
}

std::span<const Slot> Flight::a_slots() const {
  return {sources_of(instruction) + a_source, product.has_a_in_registers ? a_rows.size() : 0};
}

void Flight::read_shared(const std::byte* shared) {
  has_read_shared = true;
  if (product.a.is_transposed) copy_chunks(shared, a_chunks_, a_rows.data());
  // Otherwise as in registers, which each have a chunk of eight rows.
  for (std::size_t i = 0; !product.a.is_transposed && i < a_chunks_.size(); ++i) {
    std::memcpy(&a_rows[i % 2 * 2 + i / 16][i / 2 % 8 * 4], shared + a_chunks_[i], chunk_bytes);
  }
  if (b_->values != nullptr) return;
  alignas(32) std::array<std::byte, std::size_t{256} * 64> elements;
  copy_chunks(shared, b_->chunks, elements.data());
  const unsigned count = product.shape.n * product.shape.k;
  b_->values = std::make_unique_for_overwrite<float[]>(count);
  b_->exponents = std::make_unique_for_overwrite<uint32_t[]>(count);
  read_packed_factors({product.b.type, product.b.is_negated}, elements.data(), count,
                      {b_->values.get(), b_->exponents.get()});
}

void Flight::read_a(Strip& strip) const {
  const unsigned size = size_of(product.a.type);
  const unsigned columns = a_row_bytes / size;
  alignas(32) std::array<uint32_t, std::size_t{strip_rows} * a_row_bytes> words;
  const auto* const halves = reinterpret_cast<const std::uint16_t*>(a_rows.data());
  for (unsigned i = 0; product.a.is_transposed && i < strip_rows * columns; ++i) {
    words[i / 8 % columns * strip_rows + i / 8 / columns * 8 + i % 8] = halves[i];
  }
  for (unsigned i = 0; !product.a.is_transposed && i < a_rows.size(); ++i) {
    run_vectorized<spread_tile>(a_rows[i].data(), TilePlace::of_factor(i, size, 2, 0),
                                words.data());
  }
  read_factors({product.a.type, product.a.is_negated}, std::span{words}.first(columns * strip_rows),
               strip.view());
}

void Flight::multiply() {
  const auto [m, n, k] = product.shape;
  if (predecessor) std::copy_n(predecessor->sums_.get(), n * strip_rows, sums_.get());
  for (const Addend& addend : addends) {
    Row<uint32_t> row;
    addend.flight->get_result(addend.result, row.data());
    set_addend(addend.to, row.data());
  }
  predecessor.reset();
  addends.clear();

  Strip stored;
  Strip placed;
  read_a(stored);
  if (product.selector) {
    place_columns(stored, product.a.type, k, {metadata_.data(), *product.selector}, ~0U, placed);
  }
  const ir::Instruction& step = *instruction.ir;
  const std::span sums{sums_.get(), std::size_t{n} * strip_rows};
  if (step.type == Type::f16) widen_halves(sums);
  accumulate({step.type, step.type, k, size_of(product.a.type) == 1, step.has(ir::saturates)},
             product.selector ? placed : stored,
             {{b_->values.get(), b_->exponents.get()}, n, k, product.b.is_transposed}, sums_.get());
  if (step.type == Type::f16) narrow_halves(sums);
  b_.reset();
}

void Flight::set_addend(uint32_t result, const uint32_t* row) {
  run_vectorized<spread_tile>(row, place_of_result(result, instruction.ir->type), sums_.get());
}

void Flight::get_result(uint32_t result, uint32_t* row) const {
  run_vectorized<collect_tile>(sums_.get(), place_of_result(result, instruction.ir->type), row);
}

}  // namespace cujit::sim
