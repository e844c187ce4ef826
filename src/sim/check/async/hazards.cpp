#include "sim/check/async/hazards.hpp"

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {

void Hazards::add(Check check, const char* summary, Place place, const std::vector<Deed>& deeds,
                  bool is_past) {
  findings_.add({summary, deeds.front().site.location, deeds.back().site.location}, [&] {
    Finding finding{check, summary};
    if (place.space == Space::shared) {
      finding.address = label_at(shared_, place.address).describe(place.address);
    } else if (const auto region =
                   place.space == Space::global ? regions_.find(place.address) : nullptr) {
      finding.address = region->describe(place.address);
    }
    for (const auto& [action, site] : deeds) {
      const bool is_running = finding.parties.empty() && !is_past;
      finding.parties.push_back(
          party_of(view_, action, site.block, site.warp * warp_size + first_lane(site.lanes),
                   site.location, is_running ? view_.call_stack() : std::vector<std::uint32_t>{}));
    }
    return finding;
  });
}

}  // namespace cujit::sim::check
