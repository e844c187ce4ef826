#include "sim/machine/work/engine.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "sim/exec/native_engine.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

// Found while this library loads, when the loader's lock is held anyway.
const std::string& plugin_file = *new std::string{[] {
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(&chosen_engine), &own);
  const std::string library = own.dli_fname != nullptr ? own.dli_fname : "";
  return library.substr(0, library.rfind('/') + 1) + native_plugin;
}()};

NativeEngine* make_engine(Engine chosen) {
  const bool insists = chosen == Engine::native;
  if (chosen == Engine::interpreter || (!insists && access(plugin_file.c_str(), F_OK) != 0))
    return nullptr;
  return new NativeEngine{plugin_file,
                          insists ? NativeEngine::Policy::always : NativeEngine::Policy::when_hot,
                          [insists](const std::string& problem) {
                            tell_user(problem);
                            if (insists) ledger().fail_run();
                          }};
}

}  // namespace

NativeEngine* chosen_engine() {
  static NativeEngine* const engine = make_engine(Machine::get().config.engine);
  return engine;
}

}  // namespace cujit::sim::machine
