#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/exec/loaded_image.hpp"
#include "sim/machine/context.hpp"
#include "sim/machine/memory/memory.hpp"
#include "sim/machine/object.hpp"

namespace cujit::sim::machine {

class Library;

/// What a program can set on a kernel for one device.
struct KernelSettings {
  std::optional<int> max_dynamic_shared{};
  int carveout = -1;
  bool allows_large_clusters = false;
  Dim3 cluster{0, 0, 0};
  int cluster_policy = 0;

  [[nodiscard]] int get(CUfunction_attribute which, const KernelInfo& info,
                        const Device& device) const;
  void set(CUfunction_attribute which, int value, const KernelInfo& info, const Device& device);
};

/// A kernel of a module.
class Function : public Handled<Function, CUfunction> {
 public:
  Function(Module& owner, const KernelInfo& kernel, std::shared_ptr<KernelSettings> shared_settings)
      : module{owner}, info{kernel}, settings{std::move(shared_settings)} {}

  /// A CUfunction, or a CUkernel cast to one, which stands for its function in `context` (if that
  /// is null, the current one).
  static Function& resolve(CUfunction handle, Context* context = nullptr);

  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  /// How many blocks fit on one multiprocessor.
  [[nodiscard]] int occupancy(int block_threads, std::size_t dynamic_shared_bytes) const;
  /// The number of blocks, and their size, that keep the most threads resident on the device.
  std::pair<int, int> fullest_launch(CUoccupancyB2DSize shared_for, std::size_t shared_bytes,
                                     int thread_limit);
  /// The most dynamic shared memory with which `blocks` blocks fit on one multiprocessor.
  [[nodiscard]] std::size_t spare_shared_bytes(int blocks, int block_threads) const;

  Module& module;
  const KernelInfo& info;
  const std::shared_ptr<KernelSettings> settings;

  /// What the calls from before cuLaunchKernel have set for the next launch.
  struct {
    Dim3 block{0, 0, 0};
    unsigned shared_bytes = 0;
    std::vector<std::byte> parameters;
  } preset;
};

/// The memory of one variable.
using VariableMemory = std::shared_ptr<const Allocation>;

/// An image in one context.
class Module : public Handled<Module, CUmodule> {
 public:
  Module(Context& owner, const Image& image, Library* parent = nullptr);
  [[nodiscard]] std::uint64_t owner_id() const override { return context->id(); }

  /// These fail with CUDA_ERROR_NOT_FOUND.
  Function& function(const char* name);
  const Allocation& variable(const char* name);
  /// Waits for the context's work first.
  void unload();
  [[nodiscard]] const LoadedImage& loaded() const { return loaded_; }

  const std::shared_ptr<Context> context;
  const bool belongs_to_library;
  std::vector<std::shared_ptr<Function>> functions;

 private:
  MemoryRange place(const VariableInfo& variable, Library* parent);

  std::map<std::size_t, VariableMemory> variables_;
  LoadedImage loaded_;
};

/// A kernel of a library, in no particular context.
class LibraryKernel : public Handled<LibraryKernel, CUkernel> {
 public:
  LibraryKernel(Library& owner, const KernelInfo& kernel) : library{owner}, info{kernel} {}
  const std::shared_ptr<KernelSettings>& settings_on(const Device& device);

  Library& library;
  const KernelInfo& info;

 private:
  std::map<const Device*, std::shared_ptr<KernelSettings>> settings_;
};

/// An image that is loaded into each context when that first needs it.
class Library : public Handled<Library, CUlibrary> {
 public:
  explicit Library(Image code);

  Module& module_in(Context& context);
  LibraryKernel& kernel(const char* name);
  void unload();
  /// As `unload`, without waiting: queued work keeps what it needs.
  void abandon();

  const Image image;
  bool suits_any_device = false;  ///< Whether to overlook the image's target.
  std::vector<std::shared_ptr<LibraryKernel>> kernels;
  std::map<std::size_t, VariableMemory> managed_variables;  ///< One copy for all contexts.

 private:
  std::map<std::uint64_t, std::weak_ptr<Module>> modules_;
};

}  // namespace cujit::sim::machine
