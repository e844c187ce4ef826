#include "sim/exec/image.hpp"

#include "sim/exec/program.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim {

Image::Image(std::span<const PtxSource> sources, Counting counting)
    : program_{std::make_shared<const Program>(ir::build(sources), counting)} {}

void Image::check_syntax(PtxSource source) { ptx::parse(source.text, source.name); }

std::span<const KernelInfo> Image::kernels() const { return program_->kernels; }
std::span<const VariableInfo> Image::variables() const { return program_->variables; }
unsigned Image::target() const { return program_->target; }
char Image::target_suffix() const { return program_->target_suffix; }

const KernelInfo* Image::find_kernel(std::string_view name) const {
  const auto entry = program_->kernel_names.find(name);
  return entry == program_->kernel_names.end() ? nullptr : &program_->kernels[entry->second];
}

const VariableInfo* Image::find_variable(std::string_view name) const {
  const auto entry = program_->variable_names.find(name);
  return entry == program_->variable_names.end() ? nullptr : &program_->variables[entry->second];
}

}  // namespace cujit::sim
