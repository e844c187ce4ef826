#include "compile/results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <cujit/compile_error.hpp>

#include "compile/signature.hpp"
#include "compile/signature_probe.hpp"
#include "compile/spelling.hpp"
#include "compile/standard_headers.hpp"

namespace cujit::detail {
namespace {

constexpr auto npos = std::string::npos;
constexpr std::string_view name_map = "__nv_name_map";  // NVRTC's file of the names asked for.
constexpr std::string_view how_to_name =
    "Write each name with its namespace and template arguments, and an overload as "
    "\"f(float*, int)\".";

/// "f(float*, int)" picks an overload, which C++ writes as a cast.
std::string kernel_expression(std::string_view name) {
  name = trim(name);
  const Call call = split_call(name);
  if (!call.has_arguments || name.starts_with('(') || name.starts_with("static_cast<")) {
    return std::string{name};
  }
  return fmt::format("static_cast<void (*)({})>({})", call.arguments, call.name);
}

/// A line for each name that was asked for and is wrong. Empty if anything else is wrong too.
std::string wrong_names(std::string_view log, const std::string& program_name) {
  // Only the last of a name's errors quotes it, and only the first says what is wrong.
  constexpr std::string_view quote = " Input name expression was: \"";
  std::string lines;
  std::string reason;
  for (const Diagnostic& error : parse_diagnostics(log)) {
    if (error.severity != Diagnostic::Severity::error) continue;
    if (error.file != name_map) return {};
    const std::string_view message = error.message;
    const std::size_t found = message.find(quote);
    if (reason.empty()) reason = message.substr(0, found);
    if (found == npos) continue;
    const std::string_view name = message.substr(0, message.rfind('"')).substr(found);
    lines += fmt::format("{} has no kernel or variable \"{}\": {}\n", program_name,
                         usual_spelling(name.substr(std::min(quote.size(), name.size()))), reason);
    reason.clear();
  }
  return reason.empty() ? lines : "";
}

/// The demangler refuses a very long name, as a probe of many parameters has.
void take_exact(std::vector<Parameter> exact, KernelInfo& kernel) {
  for (std::size_t i = 0; i < exact.size(); ++i) {
    if (!exact[i].type_name.empty()) continue;
    exact[i].type_name =
        exact.size() == kernel.parameters.size() ? kernel.parameters[i].type_name : "?";
  }
  kernel.parameters = std::move(exact);
}

/// The compiler calls each an "unrecognized token", and points at what looks like nothing.
constexpr std::pair<std::string_view, std::string_view> invisible_characters[] = {
    {"\xC2\xA0", "a no-break space (U+00A0), as text copied from a web page may"},
    {"\xE2\x80\x8B", "a zero-width space (U+200B), as text copied from a web page may"},
    {"\xEF\xBB\xBF", "a byte order mark (U+FEFF); save the file as UTF-8 without one"},
    {"\xFF\xFE", "UTF-16; save the file as UTF-8"},
    {"\x1B", "an escape character, as text copied from a terminal may"},
};

std::string invisible_character_hint(std::string_view log) {
  for (const Diagnostic& error : parse_diagnostics(log)) {
    if (error.message != "unrecognized token") continue;
    for (const auto& [bytes, what] : invisible_characters) {
      if (error.detail.find(bytes) == npos) continue;
      return fmt::format("\nLine {} of {} holds {}.", error.line, error.file, what);
    }
  }
  return {};
}

std::string hint(const NvrtcResult& result, bool has_toolkit_headers) {
  if (const auto header = missing_header(result)) {
    if (is_host_header(*header)) {
      return fmt::format(
          "\n<{}> is a host header: device code cannot use it. Put it under #ifndef "
          "__CUDACC_RTC__, or look for a counterpart under <cuda/std/...>.",
          *header);
    }
    if (has_toolkit_headers) {
      return "\nAdd its folder to CompileOptions::include_dirs, or pass it to add_header.";
    }
    return "\nNo CUDA headers were found beside NVRTC. If it is one of them, set CUDA_PATH to a "
           "toolkit of NVRTC's version.";
  }
  if (std::string text = invisible_character_hint(result.log); !text.empty()) return text;
  if (result.log.find(name_map) == npos) return {};
  return fmt::format("\nErrors in {} are about the kernels and variables that were asked for. {}",
                     name_map, how_to_name);
}

}  // namespace

std::vector<std::string> name_expressions(const CompileOptions& options, bool with_probes) {
  std::vector<std::string> expressions;
  expressions.reserve(2 * options.kernels.size() + options.variables.size());
  for (const std::string& name : options.kernels) expressions.push_back(kernel_expression(name));
  for (const std::string& name : options.variables) {
    expressions.push_back(trim(name).starts_with('&') ? name : '&' + name);
  }
  for (std::size_t i = 0; with_probes && i < options.kernels.size(); ++i) {
    expressions.push_back(probe_expression(expressions[i]));
  }
  return expressions;
}

BinaryData to_binary_data(NvrtcResult result, const CompileOptions& options) {
  BinaryData data{.arch = result.arch,
                  .ptx = std::move(result.ptx),
                  .cubin = std::move(result.cubin),
                  .lto_ir = std::move(result.lto_ir),
                  .optix_ir = std::move(result.optix_ir),
                  .log = std::move(result.log)};
  data.kernels = describe_ptx(data.ptx);
  for (const auto* names : {&options.kernels, &options.variables}) {
    for (const std::string& name : *names) {
      data.names.push_back({name, result.lowered.at(data.names.size())});
    }
  }

  const std::size_t first_probe = data.names.size();
  for (std::size_t i = 0; i < options.kernels.size(); ++i) {
    const std::string& lowered = result.lowered[i];
    auto kernel = std::find_if(data.kernels.begin(), data.kernels.end(),
                               [&](const KernelInfo& k) { return k.lowered_name == lowered; });
    if (kernel == data.kernels.end()) {
      if (!data.ptx.empty()) continue;  // Declared, but defined elsewhere.
      kernel = data.kernels.insert(kernel, describe_symbol(lowered));
    }
    if (kernel->name == lowered) kernel->name = usual_spelling(options.kernels[i]);
    if (first_probe + i >= result.lowered.size()) continue;
    if (auto exact = read_probe(result.lowered[first_probe + i])) {
      take_exact(std::move(*exact), *kernel);
    }
  }

  for (std::string& lowered : ptx_variables(data.ptx)) {
    if (std::none_of(data.names.begin(), data.names.end(),
                     [&](const SymbolName& name) { return name.lowered == lowered; })) {
      data.names.push_back({source_name(lowered), std::move(lowered)});
    }
  }
  return data;
}

std::optional<std::string> missing_header(const NvrtcResult& result) {
  constexpr std::string_view phrase = " open source file \"";  // After "cannot" or "could not".
  const std::size_t found = result.log.rfind(phrase);
  if (result.status != NVRTC_ERROR_COMPILATION || found == npos) return std::nullopt;
  const std::size_t begin = found + phrase.size();
  return result.log.substr(begin, result.log.find('"', begin) - begin);
}

void throw_failure(const NvrtcResult& result, const std::string& program_name,
                   bool has_toolkit_headers, SourceLocation at) {
  if (result.status != NVRTC_ERROR_COMPILATION) {
    throw NvrtcError{result.status, std::string{trim(result.failure)}, at};
  }
  std::string log = result.log;
  for (std::size_t found = 0; (found = log.find(virtual_folder, found)) != npos;) {
    log.erase(found, virtual_folder.size());
  }
  const std::string names = wrong_names(log, program_name);
  const std::string message = !names.empty()
                                  ? names + std::string{how_to_name}
                                  : fmt::format("{} does not compile:\n{}{}", program_name,
                                                trim(log), hint(result, has_toolkit_headers));
  throw CompileError{message, std::move(log), at};
}

}  // namespace cujit::detail
