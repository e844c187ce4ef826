#include <cujit/precompiled.hpp>

#include <fmt/format.h>

#include <cujit/error.hpp>

#include "core/context_state.hpp"
#include "core/module_cache.hpp"

namespace cujit {
namespace {

bool runs_on(Arch code, Arch device) {
  if (code.major == device.major) {
    return code.suffix == 'a' ? code.minor == device.minor : code.minor <= device.minor;
  }
  return code.major < device.major && code.suffix == 0;
}

/// Newer is better, and then more specific.
Arch rank(Arch arch) {
  if (arch.suffix == 'a') arch.suffix = 'f' + 1;
  return arch;
}

}  // namespace

const Binary& Precompiled::binary(Arch device, SourceLocation at) const {
  const Binary* best = nullptr;
  for (const Binary& candidate : binaries_) {
    if (!runs_on(candidate.arch(), device)) continue;
    if (best == nullptr || rank(best->arch()) < rank(candidate.arch())) best = &candidate;
  }
  if (best != nullptr) return *best;

  std::string archs;
  for (const Binary& other : binaries_) {
    archs += (archs.empty() ? "" : ", ") + other.arch().to_string();
  }
  throw ArgumentError{
      fmt::format("{} was precompiled for {}, and none of that runs on {}.\n"
                  "Add {} to the ARCHS of cujit_precompile.",
                  name_, archs.empty() ? "nothing" : archs, device.to_string(), device.to_string()),
      at};
}

Kernel Precompiled::kernel(const Context& context, std::string_view name, SourceLocation at) const {
  detail::driver(at);
  detail::ContextState& state = context.state();
  return state.modules.get(context, binary(state.limits.arch, at), at).kernel(name, at);
}

}  // namespace cujit
