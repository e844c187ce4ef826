#pragma once

#include <optional>

#include "link/link_job.hpp"
#include "platform/channel.hpp"

/// Each link runs in a process of its own. nvJitLink 13.0 reports a symbol that is defined twice,
/// or declared with two signatures, only on standard error and calls the link a success; and after
/// any failed link, such a report crashes the process.
namespace cujit::detail {

/// Started under this name, the compile worker serves one link instead.
inline constexpr const char* link_helper_name = "cujit-linker";

/// Empty if no process can be started.
std::optional<LinkResult> link_in_helper(const LinkJob& job);

/// The helper's side: says that it is ready, takes the job and gives the result.
void serve_link(const platform::Channel& library);

}  // namespace cujit::detail
