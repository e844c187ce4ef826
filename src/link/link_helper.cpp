#include "link/link_helper.hpp"

#include "compile/worker/image.hpp"

namespace cujit::detail {

std::optional<LinkResult> link_in_helper(const LinkJob& job) {
  const auto helper = platform::Channel::start_helper(worker_image(), link_helper_name);
  if (!helper || !helper->receive()) return std::nullopt;

  const auto reply = helper->send(Writer{}(job).bytes) ? helper->receive() : std::nullopt;
  if (LinkResult result; reply && Reader{*reply}(result).succeeded()) return result;
  return LinkResult{.log =
                        "nvJitLink crashed, perhaps on a damaged input, or the system killed it"};
}

}  // namespace cujit::detail
