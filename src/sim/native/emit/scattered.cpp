#include "sim/native/emit/scattered.hpp"

#include <bit>
#include <numeric>

namespace cujit::sim::native {
namespace {

/// Puts a vector where its lanes can be loaded one by one, which is faster than extracting them.
Expr spilled(Expr vector) {
  const Expr place = variable(LLVMArrayType2(vector.element(), warp_size));
  store(vector.spread(), place, Memory::state);
  return place;
}

Expr cell_of(Expr row, unsigned bits, Expr lane) {
  const Expr cell = load(integer_type(bits), indexed(row, lane, bits / 8), Memory::state);
  LLVMSetVolatile(cell.ref(), 1);
  return cell;
}

std::vector<Expr> load_records(const Scattered& where, Expr index, unsigned bits, unsigned count) {
  const Expr row = spilled(index);
  const unsigned padded = std::bit_ceil(count);
  std::vector<std::int64_t> padding(padded);
  std::iota(padding.begin(), padding.begin() + count, 0);
  std::vector<Expr> records;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Expr pointer = indexed(where.origin, cell_of(row, index.bits(), word(lane)), where.scale);
    if (count == 1) {
      if (lane == 0) records.push_back(zero_of(lanes_of(integer_type(bits))));
      records[0] = LLVMBuildInsertElement(Assembly::current().builder, records[0].ref(),
                                          load(integer_type(bits), pointer, Memory::device).ref(),
                                          word(lane).ref(), "");
      continue;
    }
    const Expr record = load(lanes_of(integer_type(bits), count), pointer, Memory::device);
    // Lanes that walk along rows of their own are often followed by the next warp's.
    if (where.is_walking) prefetch(advanced(pointer, 2048));
    records.push_back(padded == count ? record : picked(record, record, padding));
  }
  // Taking the even and the odd elements, again and again, needs the fewest shuffles.
  std::vector<Expr> fields{joined(records)};
  for (std::size_t length = std::size_t{padded} * warp_size / 2; length >= warp_size; length /= 2) {
    std::vector<Expr> halves;
    for (std::int64_t parity = 0; parity < 2; ++parity) {
      std::vector<std::int64_t> picks;
      while (picks.size() < length) picks.push_back(2 * std::ssize(picks) + parity);
      for (const Expr field : fields) halves.push_back(picked(field, field, picks));
    }
    fields = std::move(halves);
  }
  fields.resize(count);
  return fields;
}

}  // namespace

std::vector<Expr> load_scattered(const Scattered& where, Expr safe, unsigned bits, unsigned count) {
  const Expr lanes = where.registers.spread_mask(where.lanes);
  // Before AVX-512, a gather is slower than its loads on many CPUs.
  if (!where.target.has_masks || bits < 32 || count > 1) {
    return load_records(where, choose(lanes, where.index, safe), bits, count);
  }
  return {gather(lanes_of(integer_type(bits)), indexed(where.origin, where.index, where.scale),
                 lanes, Memory::device)};
}

void store_scattered(const Scattered& where, const std::vector<Expr>& elements) {
  const unsigned bits = elements[0].bits();
  if (where.target.has_masks && bits >= 32 && elements.size() == 1) {
    const Expr value = elements[0].spread();
    const Expr to = indexed(where.origin, where.index, where.scale);
    accessing(intrinsic("llvm.masked.scatter", {value.type(), to.type()},
                        {value, to, word(1), where.registers.spread_mask(where.lanes)}),
              Memory::device);
    return;
  }
  const Expr indices = spilled(where.index);
  std::vector<Expr> rows;
  rows.reserve(elements.size());
  for (const Expr element : elements) rows.push_back(spilled(element));
  const Expr left = variable(integer_type(32));
  set(left, where.lanes);
  const Label round = new_label();
  const Label done = new_label();
  branch(is_zero(where.lanes), done, round);
  continue_at(round);
  const Expr lanes = get(left);
  const Expr lane = lowest_lane(lanes);
  const Expr to = indexed(where.origin, cell_of(indices, where.index.bits(), lane), where.scale);
  for (std::size_t i = 0; i < rows.size(); ++i)
    store(cell_of(rows[i], bits, lane), advanced(to, i * bits / 8), Memory::device);
  set(left, lanes & (lanes - word(1)));
  branch(is_zero(get(left)), done, round);
  continue_at(done);
}

}  // namespace cujit::sim::native
