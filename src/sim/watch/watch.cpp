#include "sim/watch/watch.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "sim/origin/store.hpp"
#include "sim/watch/command_line.hpp"
#include "sim/watch/interface.h"

namespace cujit::sim::watch {
namespace {

/// A failure here must not become the compiler's. It shows when the output is loaded.
template <class Step>
void guarded(const Step& step) noexcept try {
  step();
} catch (const std::exception& error) {
  std::fprintf(stderr, "cujit sim: cannot watch a compiler: %s\n", error.what());
}

struct PendingExit {
  pid_t process;
  AtExit action;
};

void finish_program(int status, void* argument) {
  const auto& pending = *static_cast<const PendingExit*>(argument);
  if (getpid() != pending.process) return;
  std::fflush(nullptr);  // The output may still be open.
  guarded([&] { pending.action(status == 0); });
}

}  // namespace

LibraryCall::LibraryCall(std::string_view symbol, void* real, const std::uintptr_t* arguments)
    : symbol_{symbol},
      name_{symbol.substr(symbol.find_first_not_of('_'))},
      real_{real},
      arguments_{arguments} {
  name_ = name_.substr(0, name_.find('_'));
}

int LibraryCall::make() const {
  using Word = std::uintptr_t;
  const Word* words = arguments_;
  return reinterpret_cast<int (*)(Word, Word, Word, Word, Word, Word)>(real_)(
      words[0], words[1], words[2], words[3], words[4], words[5]);
}

void* LibraryCall::find(std::string_view name) const {
  const auto symbol = std::string{symbol_}.replace(symbol_.find(name_), name_.size(), name);
  Dl_info info{};
  void* library =
      dladdr(real_, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* found = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  if (library != nullptr) dlclose(library);
  if (found == nullptr) throw std::runtime_error{"its library has no " + symbol};
  return found;
}

void remember(std::string_view output, const Origin& origin) {
  const OriginStore store;
  static std::atomic<bool> has_told{false};
  if (output.empty() || store.remember(output, origin) || has_told.exchange(true)) return;
  throw std::runtime_error{"its PTX cannot be kept in " + store.folders().front() + "; set " +
                           OriginStore::variable + " to a folder that only you can write to"};
}

std::optional<Origin> origin_of_input(std::string_view bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  if (const auto target = Target::of_ptx(text))
    return Origin{{{*target, true, {std::string{text}}}}};
  return OriginStore{}.recall(bytes);
}

}  // namespace cujit::sim::watch

int cujit_sim_watch_call(const char* name, void* real, const uintptr_t* arguments) {
  using namespace cujit::sim::watch;
  const LibraryCall call{name, real, arguments};
  const bool is_nvrtc = call.name().starts_with("nvrtc");
  is_nvrtc ? before_nvrtc_call(call) : before_nvjitlink_call(call);
  const int result = call.make();
  if (result == 0) guarded([&] { is_nvrtc ? after_nvrtc_call(call) : after_nvjitlink_call(call); });
  return result;
}

void cujit_sim_watch_program(const char* program) {
  using namespace cujit::sim::watch;
  guarded([&] {
    const auto watch = std::string_view{program} == "nvcc" ? watch_nvcc : watch_ptxas;
    static auto& pending = *new PendingExit{getpid(), watch(CommandLine::of_this_process())};
    if (pending.action) on_exit(finish_program, &pending);
  });
}
