#pragma once

#include "sim/check/kernel/launch_findings.hpp"

namespace cujit::sim::check {

/// The finding for `Observer::early_use`.
void report_early_use(const LaunchView& view, LaunchFindings& findings, const Site& site,
                      EarlyUse use, const Site& issue);

}  // namespace cujit::sim::check
