#include "core/code/variables/variable_set.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <cujit/driver_error.hpp>

#include "compile/signature.hpp"
#include "compile/source_copies.hpp"
#include "core/code/variables/redirect.hpp"
#include "core/context/context_state.hpp"
#include "core/memory/address_book.hpp"

namespace cujit::detail {
namespace {

/// Loads a binary of which some variables may be in other images already.
class Joiner {
 public:
  Joiner(const Context& context, const Binary& binary, const VariableUses& uses, Placement& placed,
         SourceLocation at)
      : context_{context}, binary_{binary}, uses_{uses}, placed_{placed}, at_{at} {}

  void load(const JitOptions& options) {
    const CallScope scope{context_, at_};
    bool shares_any = false;
    bool has_new_pointers = false;
    for (const VariableUses::Variable& variable : uses_.variables) {
      shares_any |= is_known(variable.name);
      has_new_pointers |= variable.holds_an_address && !is_known(variable.name);
    }
    for (const auto& [name, kernel] : uses_.kernels) {
      if (!is_known(name)) examine(name, kernel);
    }
    if (!sharers_.empty() || (shares_any && has_new_pointers)) load_redirected(options);
    if (placed_.image == nullptr) placed_.image = load_image(context_, binary_, {}, at_);
  }

 private:
  bool is_known(const std::string& name) const { return placed_.elsewhere.contains(name); }

  void examine(const std::string& name, const VariableUses::Kernel& kernel) {
    const std::string* shared = nullptr;
    for (const VariableUses::Use& use : kernel.uses) {
      const std::string& variable = uses_.variables[use.variable].name;
      if (!is_known(variable)) continue;
      shared = &variable;
      if (kernel.has_function_pointers && placed_.find(variable).range(at_).size >= sizeof(void*)) {
        return refuse(name, variable,
                      "it uses function pointers or virtual functions, the variable could hold "
                      "one, and those work only in the module that made them");
      }
    }
    if (shared != nullptr) sharers_.emplace_back(&name, shared);
  }

  void load_redirected(const JitOptions& options) {
    VariableAddresses addresses;
    std::unordered_set<std::shared_ptr<Image>> lenders;
    for (const VariableUses::Variable& variable : uses_.variables) {
      if (!is_known(variable.name)) continue;
      const Symbol home = placed_.find(variable.name);
      const Touch range = home.range(at_);
      if (range.size != 0) addresses[variable.name] = range.address;
      lenders.insert(home.image);
    }
    std::string why_not = "its PTX has no room for the variable's address";
    try {
      if (const auto ptx = redirect_variables(binary_.ptx(), addresses)) {
        share_saved_sources(binary_.ptx(), *ptx);
        placed_.image = load_image(context_, *ptx, options, at_);
        placed_.image->lenders.assign(lenders.begin(), lenders.end());
        return;
      }
    } catch (const DriverError& error) {
      if (error.is_sticky() || error.code() == CUDA_ERROR_OUT_OF_MEMORY) throw;
      why_not = fmt::format("the driver cannot compile its PTX ({})", error.what());
    }
    for (const auto& [kernel, variable] : sharers_) refuse(*kernel, *variable, why_not);
  }

  void refuse(const std::string& kernel, const std::string& variable, std::string_view why) {
    placed_.refused[kernel] = fmt::format(
        "{0} cannot share the variable {1} with the kernels of its Program that are already "
        "loaded: {2}.\nName every template instance in the Program's first request, as in "
        "program.module(device, {{.kernels = {{\"{0}\", ...}}}}).",
        source_name(kernel), source_name(variable), why);
  }

  const Context& context_;
  const Binary& binary_;
  const VariableUses& uses_;
  Placement& placed_;
  SourceLocation at_;
  /// The new kernels that use a known variable, each with one of those.
  std::vector<std::pair<const std::string*, const std::string*>> sharers_;
};

}  // namespace

Touch Symbol::range(SourceLocation at) const {
  CUdeviceptr address = 0;
  std::size_t size = 0;
  const CUresult result =
      driver(at).cuModuleGetGlobal_(&address, &size, image->native(), name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return {};
  check(result, "cuModuleGetGlobal", at);
  return {address, size};
}

Placement VariableSet::admit(const Context& context, const Binary& binary, const VariableUses& uses,
                             const std::string& edition, const JitOptions& options,
                             SourceLocation at) {
  const std::lock_guard lock{admitting_};
  if (kernels_.size() + variables_.size() > tidy_at_) {
    const auto is_gone = [](const auto& entry) { return entry.second.image.expired(); };
    std::erase_if(kernels_, is_gone);
    std::erase_if(variables_, is_gone);
    tidy_at_ = 2 * (kernels_.size() + variables_.size());
  }

  Placement placed;
  std::shared_ptr<Image> newest;
  std::vector<std::pair<Home*, std::string>> homeless;
  const auto place = [&](Home& home, const std::string& name) {
    auto image = home.image.lock();
    if (image == nullptr) return homeless.push_back({&home, name});
    if (newest == nullptr || newest->id() < image->id()) newest = image;
    placed.elsewhere[name] = {std::move(image), home.name};
  };
  for (const auto& variable : uses.variables) {
    place(variables_[stable_name(variable.name) + variable.shape], variable.name);
  }
  for (const auto& [name, kernel] : uses.kernels)
    place(kernels_[stable_name(name) + edition], name);
  if (!uses.is_complete) place(kernels_[binary.id()], "");  // Stands for all of it.
  if (homeless.empty()) {
    placed.image = std::move(newest);
    return placed;
  }

  Joiner{context, binary, uses, placed, at}.load(options);
  for (auto& [home, name] : homeless) {
    if (!placed.refused.contains(name)) *home = {placed.image, std::move(name)};
  }
  const std::lock_guard members{mutex_};
  enlist(images_, placed.image);
  return placed;
}

void VariableSet::keep(const std::shared_ptr<Image>& image) {
  const std::lock_guard lock{mutex_};
  kept_.insert(image);
}

bool VariableSet::keeps_any() const {
  const std::lock_guard lock{mutex_};
  return !kept_.empty();
}

int VariableSet::image_count() const {
  const std::lock_guard lock{mutex_};
  return static_cast<int>(
      std::ranges::count_if(images_, [](const auto& image) { return !image.expired(); }));
}

void VariableSet::add_user(const std::shared_ptr<Resource>& user) {
  const std::lock_guard lock{mutex_};
  enlist(users_, user);
}

void VariableSet::note_pointer(std::uint64_t place, std::uint64_t pointer, Access access) {
  const std::lock_guard lock{mutex_};
  if (pointer != 0) {
    pointers_[place] = {pointer, 0, access};
  } else if (pointers_.erase(place) == 0) {
    return;
  }
  ++address_book.edition;  // So that no launch counts as a repeat.
}

std::vector<Touch> VariableSet::pointers_in(const Touch& variable) const {
  std::vector<Touch> found;
  const std::lock_guard lock{mutex_};
  const auto end = pointers_.lower_bound(variable.address + variable.size);
  for (auto each = pointers_.lower_bound(variable.address); each != end; ++each) {
    found.push_back(each->second);
  }
  return found;
}

std::vector<std::shared_ptr<Timeline>> VariableSet::streams() {
  std::unique_lock lock{mutex_};
  const auto users = alive(users_);
  lock.unlock();
  std::vector<std::shared_ptr<Timeline>> found = spans.users();
  for (const auto& user : users) {
    for (auto& stream : user->users()) found.push_back(std::move(stream));
  }
  return found;
}

}  // namespace cujit::detail
