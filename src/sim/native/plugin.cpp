#include <exception>

#include "sim/native/code_cache.hpp"
#include "sim/native/emit/emitter.hpp"
#include "sim/native/jit.hpp"

namespace cujit::sim::native {
namespace {

void make_code(const NativeRequest& request, NativeCode& code) {
  const Plan plan{request};
  const Assembly assembly;
  Emitter{plan, Host::get().target, code}.run();
  const std::string key = cache_key(bitcode_of(assembly));
  const std::string name = "cujit_kernel_" + key;
  code.machine_code = link(name, {});
  if (!code.machine_code) code.machine_code = link(name, find_object(key));
  if (!code.machine_code && request.may_compile) {
    const std::string object = compile(assembly, name);
    code.machine_code = link(name, object);
    keep_object(key, object);
  }
  code.run = reinterpret_cast<decltype(code.run)>(const_cast<void*>(code.machine_code.get()));
}

}  // namespace

/// No exception leaves the plugin, which has a C++ runtime of its own.
extern "C" [[gnu::visibility("default")]] void cujit_sim_make_native_code(
    const NativeRequest& request, NativeCode& code, std::string& error) {
  try {
    make_code(request, code);
  } catch (const std::exception& failure) {
    code = {};
    error = failure.what();
  }
}

static_assert(std::is_same_v<decltype(&cujit_sim_make_native_code), MakeNativeCode>);

}  // namespace cujit::sim::native

/// Takes the place of `__cxa_atexit` in the plugin, so that LLVM's statics are never destroyed: a
/// kernel that is queued at exit may be compiled after that.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/,
                                   void* /*library*/) {
  return 0;
}
