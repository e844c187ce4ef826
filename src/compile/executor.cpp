#include "compile/executor.hpp"

namespace cujit::detail {

NvrtcResult execute(const NvrtcJob& job, const NvrtcInstall& nvrtc, const Config&, const Execution&,
                    SourceLocation at) {
  return call_nvrtc(open_nvrtc(nvrtc, at), job, job.source, job.options);
}

}  // namespace cujit::detail
