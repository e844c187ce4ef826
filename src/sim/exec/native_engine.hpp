#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "sim/exec/native_code.hpp"

namespace cujit::sim {

/// One routine under one Specialisation, on its way from being interpreted to being compiled.
struct Tier {
  /// Null until the code is ready.
  std::atomic<const NativeCode*> ready = nullptr;
  std::atomic<std::uint64_t> interpreted = 0;  ///< Instructions of warps.
  std::atomic<unsigned> attempts = 0;
  NativeCode code;
};

/// Decides when a routine is worth compiling, and loads the plugin when one first is.
class NativeEngine {
 public:
  enum class Policy : std::uint8_t { when_hot, always };
  using Complain = std::function<void(const std::string&)>;

  /// `complain` hears why something is not compiled that should have been. It is interpreted.
  NativeEngine(std::string plugin, Policy policy, Complain complain)
      : plugin_{std::move(plugin)}, policy_{policy}, complain_{std::move(complain)} {}

  /// It lasts as long as `program`. Any thread may call these two.
  Tier& tier_of(const Program& program, const Routine& routine,
                const Specialisation& specialisation);
  /// Counts work that was interpreted, and may then make the code.
  void charge(Tier& tier, NativeRequest request, std::uint64_t instructions);

 private:
  void make(Tier& tier, const NativeRequest& request);

  std::string plugin_;
  Policy policy_;
  Complain complain_;
  std::once_flag has_loaded_;
  MakeNativeCode make_ = nullptr;
};

}  // namespace cujit::sim
