#include "ptx_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cujit::differential {
namespace {

constexpr auto prologue = R"(
.visible .entry {name}(.param .u64 in, .param .u64 out, .param .u64 scratch) {{
  .reg .pred %p;
  .reg .b16 %h<2>;
  .reg .b32 %r<32>, %thread, %lane, %shared;
  .reg .b64 %x<4>, %in, %out, %global;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %thread, %r0, %r1, %r2;
  and.b32 %lane, %r2, 31;
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  ld.param.u64 %global, [scratch];
  mad.wide.u32 %in, %thread, {in_bytes}, %in;
  mad.wide.u32 %out, %thread, {out_bytes}, %out;
  mad.wide.u32 %global, %thread, {cell_bytes}, %global;
)";

constexpr auto shared_cells = R"(  .shared .align 128 .b8 cells[{}];
  mov.u32 %shared, cells;
  mad.lo.u32 %shared, %r2, {}, %shared;
)";

bool is_predicate(const Type& type) { return type.values == Type::Values::predicate; }
int register_bits(const Type& type) { return std::max(16, type.total_bits()); }

std::string declare(const Type& type, char role, std::size_t index) {
  if (is_predicate(type)) return fmt::format("  .reg .pred %{}{};\n", role, index);
  return fmt::format("  .reg .b{} %{}{};\n", register_bits(type), role, index);
}

std::string load(const Type& type, std::size_t i) {
  if (is_predicate(type)) {
    return fmt::format("  ld.global.b32 %r0, [%in+{}];\n  setp.ne.u32 %a{}, %r0, 0;\n", 8 * i, i);
  }
  return fmt::format("  ld.global.b{} %a{}, [%in+{}];\n", register_bits(type), i, 8 * i);
}

std::string store(const Type& type, std::size_t i) {
  if (is_predicate(type)) {
    return fmt::format("  selp.u32 %r0, 1, 0, %d{};\n  st.global.b32 [%out+{}], %r0;\n", i, 8 * i);
  }
  return fmt::format("  st.global.b{} [%out+{}], %d{};\n", register_bits(type), 8 * i, i);
}

std::string write_kernel(const Case& test, std::size_t index, bool is_new) {
  std::string text = fmt::format(
      prologue, fmt::arg("name", kernel_name(index)), fmt::arg("in_bytes", 8 * test.inputs.size()),
      fmt::arg("out_bytes", 8 * test.outputs.size()), fmt::arg("cell_bytes", cell_bytes));
  if (test.body.find("%shared") != std::string::npos) {
    text += fmt::format(shared_cells, max_block * cell_bytes, cell_bytes);
  }
  for (std::size_t i = 0; i < test.outputs.size(); ++i) text += declare(*test.outputs[i], 'd', i);
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    text += declare(*test.inputs[i], 'a', i) + load(*test.inputs[i], i);
  }
  const std::string& body = is_new || test.stand_in.empty() ? test.body : test.stand_in;
  text += fmt::format("  {}  // {}\n", body, test.name);
  for (std::size_t i = 0; i < test.outputs.size(); ++i) text += store(*test.outputs[i], i);
  return text + "  ret;\n}\n";
}

}  // namespace

std::string kernel_name(std::size_t index) { return fmt::format("case_{}", index); }

std::string write_module(std::span<const Case> cases, const std::string& target,
                         const std::string& version) {
  const bool is_new = std::stoi(target) >= 100;
  std::string text = fmt::format(".version {}\n.target sm_{}\n.address_size 64\n",
                                 is_new ? "8.8" : version, target);
  for (std::size_t i = 0; i < cases.size(); ++i) text += write_kernel(cases[i], i, is_new);
  return text;
}

}  // namespace cujit::differential
