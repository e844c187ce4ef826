#include "sim/check/kernel/early_use.hpp"

#include <array>
#include <bit>

namespace cujit::sim::check {

void report_early_use(const LaunchView& view, LaunchFindings& findings, const Site& site,
                      EarlyUse use, const Site& issue) {
  static constexpr std::array summaries{
      "an accumulator is read before the wgmma.wait_group that completes it",
      "an accumulator is overwritten before the wgmma.wait_group that completes it",
      "a register of A is overwritten before the wgmma.wait_group that frees it"};
  const char* const summary = summaries[static_cast<std::size_t>(use)];
  findings.add({summary, site.location, issue.location}, [&] {
    const unsigned thread =
        site.warp * warp_size + static_cast<unsigned>(std::countr_zero(site.lanes));
    const char* const action =
        use == EarlyUse::sum_read ? "read of a register" : "write to a register";
    // No product is in flight across a call, so both have the same callers.
    const std::vector<std::uint32_t> calls = view.call_stack();
    return Finding{.check = Check::race,
                   .summary = summary,
                   .parties = {party_of(view, action, site.block, thread, site.location, calls),
                               party_of(view, "wgmma", site.block, thread, issue.location, calls)}};
  });
}

}  // namespace cujit::sim::check
