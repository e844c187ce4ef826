#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/history.hpp"
#include "sim/check/line_table.hpp"
#include "sim/check/race/stamp.hpp"
#include "sim/check/zeroed_array.hpp"

namespace cujit::sim::check {

/// Some lanes of a warp at one access, all within one allocation.
struct Touch {
  Stamp stamp;  ///< That of lane 0.
  Horizon horizon;
  LaneMask lanes;
  bool is_row;  ///< Whether all 32 lanes take part, side by side.
};

class RaceJudge {
 public:
  /// Whether `old` and `now` are in no order, given that the horizon gives them none.
  [[nodiscard]] virtual bool are_unordered(const Stamp& old, const Stamp& now) = 0;
  /// Of two unordered strong accesses: whether that is a race.
  virtual bool do_strong_race(const Stamp& old, const Stamp& now, std::uint64_t address) = 0;
  /// Of two unordered writes: whether `now` changes nothing, and that is no finding.
  virtual bool is_harmless(const Stamp& old, const Stamp& now) = 0;
  virtual void race(const Stamp& old, const Stamp& now, std::uint64_t address) = 0;

 protected:
  ~RaceJudge() = default;
};

/// The accesses to one allocation in one launch, or to a block's shared memory since its last
/// barrier. Two shortcuts keep it fast. Until the first write, reads are only logged. And a line
/// that warps access as a whole has one cell; any other has one for each word, or byte if need be.
class RaceShadow {
 public:
  enum class Kind : std::uint8_t {
    shared,
    global,
    global_of_cluster,  ///< For the accesses of one cluster at a time.
  };

  RaceShadow(std::uint64_t base, std::uint64_t size, Kind kind);

  /// Forgets every access, in constant time.
  void clear();
  void add(const Touch& touch, const std::uint64_t* addresses, RaceJudge& judge);
  /// An asynchronous access is judged as it starts, and recorded as it ends, with no `judge`.
  void add_range(const Stamp& now, Horizon horizon, std::uint64_t address, std::uint64_t bytes,
                 RaceJudge* judge);

 private:
  /// The last write, and the two other accesses that are most likely to race with what comes next.
  struct Cell {
    Stamp write;
    std::array<Stamp, 2> others;
  };
  struct Line {
    Cell whole;  ///< Unless it is split. Each stamp's thread is that of the first byte.
    Cell* cells;
    std::uint32_t generation;
    bool is_split;
    std::uint8_t cell_shift;
    std::uint8_t room;  ///< In `cells`.
  };
  struct Logged {
    Touch touch;
    std::uint64_t first;  ///< A row's first offset, or else where its offsets start in `offsets_`.
  };

  static void keep(Cell& cell, const Stamp& kept, const Stamp& now, Horizon horizon);
  static void record(Cell& cell, const Stamp& now, Horizon horizon);
  static void check(const Cell& cell, const Stamp& now, Horizon horizon, std::uint64_t address,
                    RaceJudge& judge);
  static bool is_doubtful(const Cell& cell, const Stamp& now, Horizon horizon);

  Line& line_at(std::uint64_t offset);
  Cell* take_cells(std::size_t count);
  void split(Line& line, unsigned cell_shift);
  bool try_whole_line(const Touch& touch, std::uint64_t offset, unsigned lane);
  /// With no judge, it only records.
  template <class Offset>
  void apply(const Touch& touch, const Offset& offset_of, RaceJudge* judge);
  bool try_log(const Touch& touch, const std::uint64_t* addresses);
  void replay_log();

  std::uint64_t base_;
  std::uint64_t size_;
  std::uint64_t log_bytes_;
  std::uint32_t generation_ = 1;
  bool is_sparse_;
  bool is_logging_ = true;
  bool has_writes_ = false;
  std::vector<Logged> log_;
  std::vector<std::array<std::uint32_t, warp_size>> offsets_;
  ZeroedArray<Line> lines_;
  LineTable<Line> sparse_lines_;
  std::vector<ZeroedArray<Cell>> chunks_;
  std::size_t chunks_used_ = 0;
  Cell* spare_ = nullptr;
  std::size_t spare_count_ = 0;
};

}  // namespace cujit::sim::check
