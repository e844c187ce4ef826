#pragma once

#include "sim/exec/lanewise.hpp"

namespace cujit::sim {

#ifdef __x86_64__
template <auto Function, class... Arguments>
[[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] void run_wide(const Arguments&... arguments) {
  Function(arguments...);
}
#endif

/// Calls `Function`, built for the best instruction set of this CPU, as `vectorized` builds a
/// handler. A handler that is built so does not get another copy.
template <auto Function, class... Arguments>
[[gnu::noinline]] void run_vectorized(const Arguments&... arguments) {
#ifdef __x86_64__
  static const bool is_wide = has_wide_vectors();
  if (is_wide) return run_wide<Function>(arguments...);
#endif
  Function(arguments...);
}

}  // namespace cujit::sim
