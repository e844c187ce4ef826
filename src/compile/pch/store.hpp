#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>

#include "compile/nvrtc_job.hpp"
#include "platform/unnamed_file.hpp"

namespace cujit::detail {

/// The precompiled headers of one process, which is as far as NVRTC's can travel.
/// For one thread at a time.
class PchStore {
 public:
  /// Gives what a plain compile would, through the job's precompiled form where that works.
  NvrtcResult compile(const NvrtcApi& nvrtc, const NvrtcJob& job);

 private:
  struct Entry {
    std::string key;
    std::unique_ptr<platform::UnnamedFile> file;
  };

  const Entry* find_or_create(const NvrtcApi& nvrtc, const NvrtcJob& job);

  std::list<Entry> recent_;
  std::set<std::string> failed_;
};

}  // namespace cujit::detail
