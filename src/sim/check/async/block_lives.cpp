#include "sim/check/async/block_lives.hpp"

#include <bit>

namespace cujit::sim::check {

void BlockLives::report_leaving(const Life& life, const Visit& visit, bool is_past) {
  hazards_.add(Check::race,
               "a block's shared memory is used in its cluster with nothing to keep the block from "
               "leaving first",
               {Space::shared, visit.address},
               {{visit.action, visit.site}, {"exit", life.last_exit}}, is_past);
}

void BlockLives::check_presence(unsigned owner, unsigned warp, const Visit& visit) {
  const Life& life = lives_[owner];
  if (life.threads == 0) return report_leaving(life, visit, false);
  for (unsigned other = 0; other < block_warps_; ++other) {
    if (clocks_.of(warp).follows({owner * block_warps_ + other, 1})) return;
  }
  hazards_.add(Check::race,
               "another block's shared memory is used with no cluster barrier to show that the "
               "block has started",
               {Space::shared, visit.address}, {{visit.action, visit.site}});
}

void BlockLives::visit(unsigned owner, unsigned warp, const Visit& visit) {
  check_presence(owner, warp, visit);
  lives_[owner].latest[warp] = {clocks_.now(warp).time, visit};
}

void BlockLives::begin_copy(unsigned owner, unsigned warp, const Visit& visit) {
  check_presence(owner, warp, visit);
  auto& [count, example] = lives_[owner].copies[visit.site.location];
  ++count;
  example = visit;
}

void BlockLives::end_copy(unsigned owner, const Visit& visit, WarpClocks::Moment moment) {
  --lives_[owner].copies[visit.site.location].first;
  lives_[owner].latest[moment.actor] = {moment.time, visit};
}

void BlockLives::exit(unsigned rank, const Site& site) {
  Life& life = lives_[rank];
  life.threads -= static_cast<unsigned>(std::popcount(site.lanes));
  life.last_exit = site;
  if (life.threads != 0) return;
  // Its memory lasts as long as any of its threads.
  WarpClocks::Clock end;
  for (unsigned warp = 0; warp < block_warps_; ++warp)
    end.join(clocks_.of(rank * block_warps_ + warp));
  for (const auto& [actor, last] : life.latest) {
    if (!end.follows({actor, last.first})) report_leaving(life, last.second, true);
  }
  for (const auto& [location, copies] : life.copies) {
    if (copies.first != 0) report_leaving(life, copies.second, true);
  }
}

}  // namespace cujit::sim::check
