#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exec/observer.hpp"
#include "sim/ir/opcode.hpp"

namespace cujit::sim {

class Block;

/// One thread's bulk copy, tensor copy or asynchronous store, between a tile in shared memory and
/// rows elsewhere. Every address in it has been checked, so that it cannot fail later.
struct Transfer {
  struct Row {
    std::byte* host = nullptr;  ///< Null to fill this part of the tile.
    std::uint64_t address = 0;
    std::uint32_t in_tile = 0;  ///< A shared address, before swizzling.
    std::uint32_t bytes = 0;
  };
  /// Where the rows are. Those of `held` are in the transfer itself.
  enum class Far : std::uint8_t { global, own_shared, held };

  /// Takes a copy of the source, which may then change.
  void read_source();
  /// Moves the bytes.
  void land();

  [[nodiscard]] std::uint32_t bytes() const;
  /// What an observer hears of each side. The results point into `ranges`.
  AsyncAccess tile_side(std::vector<AsyncAccess::Range>& ranges) const;
  AsyncAccess far_side(std::vector<AsyncAccess::Range>& ranges) const;

  Site site;
  Block* block = nullptr;  ///< That has the tile.
  std::vector<Row> rows{};
  Far far = Far::global;
  bool stores = false;  ///< Whether the tile is the source.
  std::uint8_t swizzle = 0;
  bool fills_with_nan = false;
  std::optional<ir::Update> update{};
  Type type = Type::b32;
  bool flushes = false;
  std::vector<std::byte> held{};  ///< The source's rows, end to end, once it has been read.
};

}  // namespace cujit::sim
