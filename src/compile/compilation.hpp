#pragma once

#include <array>
#include <optional>

#include <cujit/program.hpp>

#include "compile/cache/cache.hpp"
#include "compile/executor.hpp"
#include "compile/scan/include_graph.hpp"
#include "compile/scan/scan_records.hpp"
#include "loader/nvrtc.hpp"

namespace cujit::detail {

/// One request on its way to a `Binary`: options, include scan, cache, NVRTC, signatures.
class Compilation {
 public:
  /// `options` must outlive this object.
  Compilation(const Program& program, const CompileOptions& options, SourceLocation at,
              Cache::WhenOff when_off = Cache::WhenOff::keep_nothing);

  /// Reads the headers, unless their statuses lead to a hit. Never opens NVRTC or waits.
  std::optional<Binary> cached();

  /// Compiles, unless another thread or process gets there first, and fills the cache.
  Binary run(const Execution& execution);

  /// A blocking compile: `cached`, else `run`.
  Binary find_or_run();

  /// The request's `source_key`. Empty if nothing is cached.
  std::optional<Digest> content_key() const;

  /// Covers every file, NVRTC's build and the options but `kernels` and `variables`. It is free
  /// once there is a result.
  Digest program_key();

  /// Scans, unless that has been done. A hit need not have.
  const IncludeGraph& graph();

  const Config& config() const { return config_; }
  const Flags& flags() const { return flags_; }
  const NvrtcInstall& nvrtc() const { return nvrtc_; }

 private:
  enum KeyKind { anywhere, at_these_paths };
  using Keys = std::array<Digest, 2>;

  struct HeldClaim;

  template <class Find>
  std::optional<Binary> look_up(Find find_recorded, bool asks_shared_store = false);
  Binary run(const Execution& execution, HeldClaim& held);
  Binary with_sources_saved(const Binary& binary) const;
  const ScanSummary& summary();
  Digest program_key(const ScanSummary& summary) const;
  Keys keys(const ScanSummary& summary) const;
  Digest scan_request() const;
  bool may_use_cache() const;
  bool can_be_fenced();
  bool is_cacheable();
  NvrtcResult compile(const IncludeGraph& graph, bool from_disk, const Execution& execution) const;
  NvrtcResult compile_from_disk(const Execution& execution);
  bool depends_on_paths(const BinaryData& data);

  std::shared_ptr<const ProgramData> program_;
  const CompileOptions& options_;
  SourceLocation at_;
  Config config_;
  Flags flags_;
  const NvrtcInstall& nvrtc_;
  Cache cache_;
  std::optional<IncludeGraph> graph_;
  std::optional<ScanSummary> summary_;  // Of the graph, or of the record that led to a hit.
};

}  // namespace cujit::detail
