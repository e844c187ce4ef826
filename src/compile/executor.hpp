#pragma once

#include "compile/cancellation.hpp"
#include "compile/nvrtc_job.hpp"
#include "loader/nvrtc.hpp"

namespace cujit::detail {

/// How a caller wants its compile run.
struct Execution {
  const Cancellation& cancellation;
  /// If false, a worker is used only when this process's NVRTC is busy.
  bool prefers_worker = false;
  /// False if more work is unlikely to follow, so that precompiling headers would not pay.
  bool may_precompile = true;
};

/// How many workers may run at once: as configured, else as many as there are cores and memory for.
unsigned worker_limit(const Config& config);

/// Runs the job in this process or in a worker. Throws LoadError, Cancelled, or an NvrtcError if
/// the worker dies.
NvrtcResult execute(const NvrtcJob& job, const NvrtcInstall& nvrtc, const Config& config,
                    const Execution& execution, SourceLocation at);

}  // namespace cujit::detail
