#pragma once

#include <string>
#include <vector>

#include <cujit/compile_options.hpp>

#include "compile/wire.hpp"
#include "loader/nvrtc_api.hpp"

/// One call of NVRTC, as plain data that can cross to a worker.
namespace cujit::detail {

/// The folder of every file that is passed from memory. No such folder exists, so NVRTC finds
/// nothing beside them.
inline constexpr std::string_view virtual_folder = "/<cujit>/";

struct MemoryFile {
  std::string name;
  std::string text;
};

/// The same compile, rearranged so that its leading headers can be precompiled.
struct PchForm {
  std::string key{};   ///< Covers all that the precompiled part depends on. Empty for no such form.
  std::string head{};  ///< The source that is precompiled.
  std::string tail{};
  bool may_create = true;
};

struct NvrtcJob {
  std::string name{};
  std::string source{};
  std::vector<MemoryFile> headers{};
  std::vector<std::string> options{};  ///< All but the target.
  std::vector<std::string> expressions{};
  Arch arch{};
  bool nearest_arch = false;
  Output output = Output::cubin;
  PchForm pch{};
};

struct NvrtcResult {
  int status = NVRTC_SUCCESS;
  std::string failure{};  ///< Why, if the status is an error other than one in the source.
  std::string log{};
  Arch arch{};
  std::string ptx{};
  std::string cubin{};
  std::string lto_ir{};
  std::string optix_ir{};
  std::vector<std::string> lowered{};  ///< Of each expression.
  std::int64_t milliseconds = 0;       ///< How long NVRTC took.
  bool used_pch = false;
};

void fields(MaybeConst<MemoryFile> auto& file, auto& visit) { visit(file.name, file.text); }

void fields(MaybeConst<PchForm> auto& form, auto& visit) {
  visit(form.key, form.head, form.tail, form.may_create);
}

void fields(MaybeConst<NvrtcJob> auto& job, auto& visit) {
  visit(job.name, job.source, job.headers, job.options, job.expressions, job.arch, job.nearest_arch,
        job.output, job.pch);
}

void fields(MaybeConst<NvrtcResult> auto& result, auto& visit) {
  visit(result.status, result.failure, result.log, result.arch, result.ptx, result.cubin,
        result.lto_ir, result.optix_ir, result.lowered, result.milliseconds, result.used_pch);
}

/// Compiles `source` with `options`, and everything else from `job`.
NvrtcResult call_nvrtc(const NvrtcApi& nvrtc, const NvrtcJob& job, const std::string& source,
                       std::vector<std::string> options);

}  // namespace cujit::detail
