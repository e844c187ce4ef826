#include "compile/compilation.hpp"

#include <algorithm>
#include <utility>

#include "compile/cache/remote/shared_scans.hpp"
#include "compile/failure.hpp"
#include "compile/job_builder.hpp"
#include "compile/like_nvcc.hpp"
#include "compile/pch/planner.hpp"
#include "compile/results.hpp"
#include "compile/signature_compile.hpp"
#include "compile/source_copies.hpp"
#include "compile/source_key.hpp"
#include "compile/spelling.hpp"
#include "platform/environment.hpp"
#include "platform/file.hpp"
#include "platform/library_file.hpp"

namespace cujit::detail {
namespace {

/// Raised whenever the same request would be put to NVRTC, or its answer read, differently.
constexpr int recipe_version = 6;

/// PTX writes a string constant as a list of numbers.
std::string constants_in(std::string_view ptx) {
  std::string bytes;
  for (auto at = ptx.find("= {"); at != std::string_view::npos; at = ptx.find("= {", at)) {
    for (unsigned number = 0; at < ptx.size() && ptx[at] != ';'; ++at) {
      if (is_digit(ptx[at])) number = number * 10 + static_cast<unsigned>(ptx[at] - '0');
      if (ptx[at] == ',' || ptx[at] == '}') bytes += static_cast<char>(std::exchange(number, 0));
    }
  }
  return bytes;
}

/// A template's arguments are source text too.
template <class Predicate>
bool any_name(const CompileOptions& options, Predicate predicate) {
  const auto holds = [&](const std::string& name) {
    return name.find("__") != std::string::npos && predicate(*SourceText::read(name));
  };
  return std::ranges::any_of(options.kernels, holds) ||
         std::ranges::any_of(options.variables, holds);
}

bool names_use_time(const CompileOptions& options) {
  return any_name(options, [](const SourceText& name) { return name.uses_time; });
}

Digest defines_digest(const Flags& flags) {
  Writer writer;
  for (const Define& define : flags.defines) writer(define.name, define.value);
  return digest_of_bytes(writer.bytes);
}

/// NVRTC takes more flags, or files of its own, from these at every compile.
bool environment_steers_nvrtc() {
  return std::ranges::any_of(
      std::array{"NVRTC_APPEND_FLAGS", "NVRTCWIZ", "EDG_BASE"},
      [](const char* name) { return platform::environment(name).has_value(); });
}

}  // namespace

struct Compilation::HeldClaim {
  void take(const Cache& cache, const Keys& wanted, const Cancellation& cancellation) {
    if (claim && keys == wanted) return;
    claim.emplace(cache, wanted, cancellation);
    keys = wanted;
  }

  std::optional<Cache::Claim> claim;
  Keys keys;
};

Compilation::Compilation(const Program& program, const CompileOptions& options, SourceLocation at,
                         Cache::WhenOff when_off)
    : program_{data_of(program)},
      options_{options},
      at_{at},
      config_{configuration()},
      flags_{options, config_.flags.value_or(std::vector<std::string>{}), at},
      nvrtc_{locate_nvrtc(config_, at,
                          {.arch = flags_.arch,
                           .may_be_nearest = options.nearest_arch,
                           .is_ptx_only = flags_.output == Output::ptx})},
      cache_{config_, when_off} {
  flags_.has_side_effects |= environment_steers_nvrtc();
}

const IncludeGraph& Compilation::graph() {
  if (!graph_) graph_ = scan_includes(*program_, flags_, nvrtc_.include_dirs, Depth::all_files);
  return *graph_;
}

const ScanSummary& Compilation::summary() {
  if (summary_) return *summary_;
  Writer paths;
  for (const SourceFile& file : graph().files) paths(file.path);
  return summary_.emplace(ScanSummary{graph().digest(), digest_of_bytes(paths.bytes)});
}

Digest Compilation::program_key(const ScanSummary& summary) const {
  Writer key;
  key.bytes.reserve(512);
  // NVRTC mangles the source's file name into names of internal linkage.
  key(recipe_version, signature_recipe(), like_nvcc_recipe(), nvrtc_.build, summary.contents,
      platform::file_name(program_->name), flags_.arch, options_.nearest_arch, flags_.output,
      flags_.others, flags_.pre_includes, defines_digest(flags_));
  return digest_of_bytes(key.bytes);
}

Digest Compilation::program_key() { return program_key(summary()); }

Compilation::Keys Compilation::keys(const ScanSummary& summary) const {
  const Digest key = digest_of(program_key(summary), options_.kernels, options_.variables);
  return {key, digest_of(key, summary.paths,
                         flags_.records_paths ? platform::current_folder() : std::string{})};
}

std::optional<Digest> Compilation::content_key() const {
  if (!may_use_cache() || names_use_time(options_)) return std::nullopt;
  return source_key(*program_, options_, flags_, nvrtc_);
}

/// All that decides what a name in an include means, but for the disk and the current folder.
Digest Compilation::scan_request() const {
  return digest_of(recipe_version, like_nvcc_recipe(), program_->digest(), flags_.include_dirs,
                   nvrtc_.include_dirs, flags_.pre_includes, flags_.searches_includers_folder);
}

bool Compilation::may_use_cache() const { return cache_.is_on() && !flags_.has_side_effects; }

bool Compilation::can_be_fenced() {
  return graph().can_be_fenced && !any_name(options_, [](const SourceText& name) {
           return !name.open_probes.empty() || name.probe_pieces.make_a_probe();
         });
}

bool Compilation::is_cacheable() {
  return may_use_cache() && can_be_fenced() && !graph().uses_time && !names_use_time(options_);
}

/// Defines seldom change a scan, so variants share one record. That is safe whatever they change:
/// a record states facts about the disk, and an entry under them was compiled from no others.
template <class Find>
std::optional<Binary> Compilation::look_up(Find find_recorded, bool asks_shared_store) {
  if (!may_use_cache()) {
    graph();
    return std::nullopt;
  }
  const ScanRecords records{config_};
  const Digest shared = scan_request();
  const Digest own = flags_.defines.empty() ? shared : digest_of(shared, defines_digest(flags_));
  std::optional<ScanSummary> recorded = records.find(own);
  const bool tries_shared = !recorded && own != shared;
  if (tries_shared) recorded = records.find(shared);
  if (!recorded && asks_shared_store) recorded = adopt_scan(cache_, shared, records);

  std::optional<Binary> found = recorded ? find_recorded(keys(*recorded)) : std::nullopt;
  if (found) summary_ = recorded;
  if (!found && !is_cacheable()) return std::nullopt;
  if (recorded == summary()) {
    if (tries_shared) ScanRecords::share(shared, own);
    return found;
  }
  const Digest& place = recorded ? own : shared;
  records.store(place, summary(), graph().survey);
  ScanRecords::share(place, own);
  return cache_.find(keys(summary()));
}

std::optional<Binary> Compilation::cached() {
  auto found = look_up([&](const Keys& places) { return cache_.find(places); });
  if (found) return with_sources_saved(*found);
  return std::nullopt;
}

Binary Compilation::with_sources_saved(const Binary& binary) const {
  if (flags_.records_paths) save_sources(*program_, binary);
  return binary;
}

NvrtcResult Compilation::compile(const IncludeGraph& graph, bool from_disk,
                                 const Execution& execution) const {
  const Attempt run_job = [&](const Adaptation& adaptation) {
    const JobBuilder builder{*program_, flags_, graph, nvrtc_.include_dirs, adaptation};
    NvrtcJob job = from_disk ? builder.from_disk() : builder.from_memory();
    job.expressions = adaptation.expressions;
    job.arch = flags_.arch;
    job.nearest_arch = options_.nearest_arch;
    job.output = flags_.output;
    std::optional<PchPlanner> planner;
    if (!from_disk) planner.emplace(builder, job, execution.may_precompile, uses_server(config_));
    NvrtcResult outcome = execute(job, nvrtc_, config_, execution, at_);
    if (planner) planner->record(outcome);
    return outcome;
  };
  return compile_with_signatures(options_, graph, [&](const Adaptation& adaptation) {
    return compile_like_nvcc(adaptation, flags_, graph, run_job);
  });
}

/// NVRTC has no standard headers, and only it can tell which ones this program includes.
NvrtcResult Compilation::compile_from_disk(const Execution& execution) {
  NvrtcResult result = compile(graph(), true, execution);
  StandardHeaders standard;
  for (;;) {
    const auto missing = missing_header(result);
    if (!missing || !standard_header(*missing) ||
        std::ranges::count(standard.wanted, *missing) > 0) {
      return result;
    }
    standard.wanted.push_back(*missing);
    result =
        compile(scan_includes(*program_, flags_, nvrtc_.include_dirs, Depth::all_files, standard),
                true, execution);
  }
}

bool Compilation::depends_on_paths(const BinaryData& data) {
  if (flags_.records_paths || data.ptx.empty()) return true;
  const std::string texts = data.log + constants_in(data.ptx);
  const auto is_in_output = [&](const std::string& name) {
    return texts.find(name) != std::string::npos;
  };
  // The compiler may tidy a path, but not its last part. The toolkit's are often plain words.
  return std::ranges::any_of(graph().files, [&](const SourceFile& file) {
    const std::string name = platform::file_name(file.path);
    return file.is_users() ? is_in_output(name) || file.source->may_use_file_name()
                           : file.origin == SourceFile::Origin::toolkit && is_in_output('/' + name);
  });
}

Binary Compilation::find_or_run() {
  const Cancellation never;
  HeldClaim held;
  // Another process or machine may have the entry, and a record is enough to ask them.
  const auto find_anywhere = [&](const Keys& places) {
    if (auto near = cache_.find(places)) return near;
    held.take(cache_, places, never);
    return cache_.find(places);
  };
  const std::optional<Binary> found = look_up(find_anywhere, true);
  return with_sources_saved(found ? *found : run({.cancellation = never}, held));
}

Binary Compilation::run(const Execution& execution) {
  HeldClaim held;
  return with_sources_saved(run(execution, held));
}

Binary Compilation::run(const Execution& execution, HeldClaim& held) {
  const bool is_fenced = can_be_fenced();
  const Keys places = keys(summary());
  if (is_cacheable()) {
    publish_scan(cache_, scan_request(), summary(), graph().survey);
    held.take(cache_, places, execution.cancellation);
    if (auto found = cache_.find(places)) return *found;
  } else {
    held.claim.reset();
  }
  NvrtcResult result;
  if (is_fenced) result = compile(graph(), false, execution);
  if (!is_fenced || Fence{graph()}.stopped(result)) {
    held.claim.reset();
    result = compile_from_disk(execution);
  }
  if (result.status != NVRTC_SUCCESS) {
    throw_failure(result, program_->name, nvrtc_, flags_, at_);
  }
  Binary binary = make_binary(to_binary_data(std::move(result), options_));

  // NVRTC may have been upgraded since it was identified.
  std::string why_not;
  if (held.claim && platform::library_identity(nvrtc_.path, why_not) == nvrtc_.build) {
    cache_.store(places[depends_on_paths(*data_of(binary)) ? at_these_paths : anywhere], binary);
  }
  return binary;
}

}  // namespace cujit::detail
