#include "sim/native/jit.hpp"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "sim/support/words.hpp"

namespace cujit::sim::native {
namespace {

/// The code is vectorised already, and its loops were optimised by the compiler of the PTX.
constexpr const char* passes =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,dse,"
    "adce)";

std::string take_message(char* message) {
  const std::unique_ptr<char, void (*)(char*)> owner{message, LLVMDisposeMessage};
  return message != nullptr ? message : "";
}

std::string take_bytes(LLVMMemoryBufferRef buffer) {
  const std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMMemoryBufferRef)> owner{
      buffer, LLVMDisposeMemoryBuffer};
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, void (*)(char*)> message{LLVMGetErrorMessage(error),
                                                       LLVMDisposeErrorMessage};
  throw std::runtime_error{message.get()};
}

Host describe_host() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  Host host{take_message(LLVMGetDefaultTargetTriple()),
            take_message(LLVMGetHostCPUName()),
            take_message(LLVMGetHostCPUFeatures()),
            {}};
  const auto has = [&](const char* feature) {
    return (host.features + ",").find(std::string{"+"} + feature + ",") != std::string::npos;
  };
  const std::string level = sim::variable("CUJIT_SIM_BASELINE");
  if (has("avx2") && (level == "1" || level == "2")) {
    host.cpu = level == "1" ? "x86-64" : "x86-64-v3";
    host.features = level == "1" ? "" : "+f16c";
  }
  host.target = {has("avx512f") && has("avx512bw") && has("avx512vl") && has("avx512dq"),
                 has("f16c") || has("neon")};
  return host;
}

class Linker {
 public:
  Linker() {
    check(LLVMOrcCreateLLJIT(&jit_, nullptr));
    // For memset, and the arithmetic that an old CPU lacks.
    LLVMOrcDefinitionGeneratorRef libraries = nullptr;
    check(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&libraries, "libm.so.6", 0, nullptr,
                                                            nullptr));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit_), libraries);
  }

  std::shared_ptr<const void> link(const std::string& name, std::string_view object) {
    const std::lock_guard lock{mutex_};
    auto found = loaded_.find(name);
    if (found == loaded_.end()) {
      if (object.empty()) return nullptr;
      found = loaded_.emplace(name, load(name, object)).first;
    }
    ++found->second.users;
    return {reinterpret_cast<const void*>(found->second.address),
            [this, found](const void* /*code*/) {
              const std::lock_guard lock{mutex_};
              if (--found->second.users != 0) return;
              unload(found->second);
              loaded_.erase(found);
            }};
  }

 private:
  struct Loaded {
    LLVMOrcResourceTrackerRef tracker = nullptr;
    LLVMOrcExecutorAddress address = 0;
    std::size_t users = 0;
  };

  Loaded load(const std::string& name, std::string_view object) {
    Loaded loaded{LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_))};
    try {
      check(LLVMOrcLLJITAddObjectFileWithRT(
          jit_, loaded.tracker,
          LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernel")));
      check(LLVMOrcLLJITLookup(jit_, &loaded.address, name.c_str()));
    } catch (const std::runtime_error&) {
      unload(loaded);
      throw;
    }
    return loaded;
  }

  static void unload(const Loaded& loaded) {
    if (LLVMErrorRef error = LLVMOrcResourceTrackerRemove(loaded.tracker)) LLVMConsumeError(error);
    LLVMOrcReleaseResourceTracker(loaded.tracker);
  }

  std::mutex mutex_;
  LLVMOrcLLJITRef jit_ = nullptr;
  std::map<std::string, Loaded> loaded_;
};

}  // namespace

const Host& Host::get() {
  static const Host& host = *new Host{describe_host()};
  return host;
}

std::string bitcode_of(const Assembly& assembly) {
  return take_bytes(LLVMWriteBitcodeToMemoryBuffer(assembly.module));
}

std::string compile(const Assembly& assembly, const std::string& name) {
  const Host& host = Host::get();
  char* message = nullptr;
  const auto require = [&](LLVMBool has_failed) {
    const std::string text = take_message(std::exchange(message, nullptr));
    if (has_failed != 0) throw std::runtime_error{text};
  };
  require(LLVMVerifyModule(assembly.module, LLVMReturnStatusAction, &message));
  LLVMTargetRef target = nullptr;
  require(LLVMGetTargetFromTriple(host.triple.c_str(), &target, &message));
  const std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)> machine{
      LLVMCreateTargetMachine(target, host.triple.c_str(), host.cpu.c_str(), host.features.c_str(),
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall),
      LLVMDisposeTargetMachine};
  const std::unique_ptr<LLVMOpaqueTargetData, void (*)(LLVMTargetDataRef)> layout{
      LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData};
  LLVMSetTarget(assembly.module, host.triple.c_str());
  LLVMSetModuleDataLayout(assembly.module, layout.get());
  LLVMSetValueName2(assembly.function, name.data(), name.size());
  for (const char* key : {"prefer-vector-width", "min-legal-vector-width"})
    LLVMAddTargetDependentFunctionAttr(assembly.function, key, "512");
  const std::string_view no_unwinding = "nounwind";
  LLVMAddAttributeAtIndex(
      assembly.function, static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex),
      LLVMCreateEnumAttribute(
          assembly.context,
          LLVMGetEnumAttributeKindForName(no_unwinding.data(), no_unwinding.size()), 0));

  const std::unique_ptr<LLVMOpaquePassBuilderOptions, void (*)(LLVMPassBuilderOptionsRef)> options{
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions};
  check(LLVMRunPasses(assembly.module, passes, machine.get(), options.get()));
  LLVMMemoryBufferRef object = nullptr;
  require(LLVMTargetMachineEmitToMemoryBuffer(machine.get(), assembly.module, LLVMObjectFile,
                                              &message, &object));
  return take_bytes(object);
}

std::shared_ptr<const void> link(const std::string& name, std::string_view object) {
  // Never destroyed: kernels may still run while the process exits.
  static Linker& linker = *new Linker;
  return linker.link(name, object);
}

}  // namespace cujit::sim::native
