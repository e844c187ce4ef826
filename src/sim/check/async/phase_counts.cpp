#include "sim/check/async/phase_counts.hpp"

#include <utility>

namespace cujit::sim::check {

void PhaseCounts::report(const char* summary, const Record& record, Deed wait,
                         std::uint32_t address, bool is_past) {
  std::vector<Deed> deeds{std::move(wait),
                          {"last arrival", record.arrival},
                          {"last copy", record.copy},
                          {"initialisation", record.initialization}};
  std::erase_if(deeds, [](const Deed& deed) { return deed.site.lanes == 0; });
  hazards_.add(Check::sync, summary,
               {address != PhaseBarrier::of_cluster ? Space::shared : Space::generic, address},
               deeds, is_past);
}

void PhaseCounts::wait(std::uint64_t key, const Site& site, std::uint32_t address) {
  Record& record = at(key);
  // The ISA asks for a wait in every phase, since a parity cannot tell one from the next but one.
  if (std::exchange(record.unseen_phases, 0) < 2 || record.initialization.lanes == 0) return;
  report("an mbarrier completes several phases with no wait between them", record, {"wait", site},
         address, false);
}

void PhaseCounts::endless_wait(std::uint64_t key, const Site& site, std::uint32_t address,
                               const std::string& need) {
  report("a wait can never end, so its parity or a count is wrong", at(key),
         {"wait (" + need + ")", site}, address, true);
}

}  // namespace cujit::sim::check
