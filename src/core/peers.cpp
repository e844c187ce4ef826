#include "core/peers.hpp"

#include <algorithm>
#include <mutex>

#include <cujit/error.hpp>
#include <cujit/format.hpp>

#include "core/context_state.hpp"
#include "core/pool_state.hpp"

namespace cujit {
namespace {

using detail::ContextState;

struct Link {
  const ContextState* from;
  const ContextState* to;

  friend bool operator==(const Link&, const Link&) = default;
};

struct Links {
  std::mutex mutex;
  std::vector<Link> enabled;
};

Links& links() {
  static auto& instance = *new Links;
  return instance;
}

void set_enabled(Link link, bool enabled) {
  const std::lock_guard lock{links().mutex};
  std::erase(links().enabled, link);
  if (enabled) links().enabled.push_back(link);
}

}  // namespace

bool detail::has_peer_access(const ContextState& from, const ContextState& to) {
  const std::lock_guard lock{links().mutex};
  return std::ranges::count(links().enabled, Link{&from, &to}) != 0;
}

std::vector<Device> detail::peer_devices(const ContextState& owner) {
  std::vector<Device> devices;
  const std::lock_guard lock{links().mutex};
  for (const auto& [from, to] : links().enabled) {
    if (to == &owner && from->device != owner.device) devices.push_back(from->device);
  }
  return devices;
}

void detail::forget_peers(const ContextState& context) noexcept {
  const std::lock_guard lock{links().mutex};
  std::erase_if(links().enabled,
                [&](const Link& link) { return link.from == &context || link.to == &context; });
}

bool Context::has_peer_access(const Context& peer) const {
  return peer == *this || detail::has_peer_access(*state_, peer.state());
}

void Context::enable_peer_access(const Context& peer, SourceLocation at) const {
  if (has_peer_access(peer)) return;
  const bool is_remote = device() != peer.device();
  if (is_remote && !device().can_access_peer(peer.device(), at)) {
    throw ArgumentError{fmt::format("{} cannot access the memory of {}; copy between them instead",
                                    device(), peer.device()),
                        at};
  }

  const detail::CallScope scope{*state_, at};
  const CUresult result = detail::driver(at).cuCtxEnablePeerAccess_(peer.native(), 0);
  if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
    detail::check(result, "cuCtxEnablePeerAccess", at);
  }

  // First, so that a pool made meanwhile opens itself.
  const Link link{&*state_, &peer.state()};
  set_enabled(link, true);
  if (!is_remote) return;
  try {
    for (const auto& pool : peer.state().live_pools()) pool->set_access(device(), true, at);
  } catch (...) {
    set_enabled(link, false);
    throw;
  }
}

void Context::disable_peer_access(const Context& peer, SourceLocation at) const {
  if (peer == *this) return;
  const detail::CallScope scope{*state_, at};
  const CUresult result = detail::driver(at).cuCtxDisablePeerAccess_(peer.native());
  if (result != CUDA_ERROR_PEER_ACCESS_NOT_ENABLED) {
    detail::check(result, "cuCtxDisablePeerAccess", at);
  }
  set_enabled({&*state_, &peer.state()}, false);

  // Pools are opened to a device, which another of its contexts may still need.
  if (device() == peer.device()) return;
  if (std::ranges::count(detail::peer_devices(peer.state()), device()) != 0) return;
  for (const auto& pool : peer.state().live_pools()) pool->set_access(device(), false, at);
}

}  // namespace cujit
