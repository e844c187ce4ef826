#include "sim/exec/native_engine.hpp"

#include <dlfcn.h>

namespace cujit::sim {
namespace {

// The interpreter takes some 8 ns an instruction. Each step comes once it has spent about as long
// as the step will take, so that no program takes much over twice its best time.
constexpr std::uint64_t work_of_a_lookup = 1'000'000;
constexpr std::uint64_t work_of_a_compile = 2'000'000;
constexpr std::uint64_t work_per_compiled_instruction = 20'000;
/// LLVM's time grows faster than the code does.
constexpr std::size_t longest_routine = 20'000;

enum Attempts : unsigned { none_made, looking, looked, compiling };

}  // namespace

Tier& NativeEngine::tier_of(const Program& program, const Routine& routine,
                            const Specialisation& specialisation) {
  const auto& [block, shared_bytes] = specialisation;
  std::unique_lock lock{program.tiers_mutex};
  std::shared_ptr<Tier>& tier = program.tiers[{&routine, block.x, block.y, block.z, shared_bytes}];
  if (tier) return *tier;
  tier = std::make_shared<Tier>();
  if (routine.code.size() > longest_routine) {
    tier->attempts = compiling;
  } else if (policy_ == Policy::always) {
    tier->attempts = compiling;
    make(*tier, {program, routine, specialisation, true});
  }
  return *tier;
}

void NativeEngine::charge(Tier& tier, NativeRequest request, std::uint64_t instructions) {
  unsigned attempts = tier.attempts;
  if (attempts != none_made && attempts != looked) return;
  const std::uint64_t work = tier.interpreted += instructions;
  const std::size_t size = request.routine.code.size();
  request.may_compile = work >= work_of_a_compile + work_per_compiled_instruction * size;
  const bool is_due =
      request.may_compile || (attempts == none_made && work >= work_of_a_lookup + 1000 * size);
  if (!is_due ||
      !tier.attempts.compare_exchange_strong(attempts, request.may_compile ? compiling : looking))
    return;
  make(tier, request);
  if (!request.may_compile && tier.ready == nullptr) tier.attempts = looked;
}

void NativeEngine::make(Tier& tier, const NativeRequest& request) {
  std::call_once(has_loaded_, [this] {
    void* const library = dlopen(plugin_.c_str(), RTLD_LAZY | RTLD_LOCAL);
    make_ = reinterpret_cast<MakeNativeCode>(
        library != nullptr ? dlsym(library, make_native_code_name) : nullptr);
    if (make_ == nullptr) complain_(std::string{"the native engine does not load: "} + dlerror());
  });
  if (make_ == nullptr) return;
  std::string error;
  make_(request, tier.code = {}, error);
  if (tier.code.run != nullptr) tier.ready = &tier.code;
  if (!error.empty())
    complain_("the native engine cannot compile " + demangle(request.routine.function->name) +
              ": " + error);
}

}  // namespace cujit::sim
