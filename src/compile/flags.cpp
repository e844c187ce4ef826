#include "compile/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include <cujit/error.hpp>

#include "compile/spelling.hpp"

namespace cujit::detail {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Walks flags in each of NVRTC's spellings: "--name=value", "-name value" in one string or two,
/// and "-Xvalue" for a single letter.
class FlagReader {
 public:
  FlagReader(std::span<const std::string> flags, SourceLocation at) : rest_{flags}, at_{at} {}

  bool advance() {
    if (rest_.empty()) return false;
    flag_ = trim(rest_.front());
    rest_ = rest_.subspan(1);
    return true;
  }

  std::string_view flag() const { return flag_; }

  bool is(Names names) const {
    const std::string_view name = flag_.substr(0, flag_.find_first_of("= "));
    return std::find(names.begin(), names.end(), name) != names.end();
  }

  std::optional<std::string> value_of(std::string_view short_name, std::string_view long_name) {
    if (flag_ == short_name || flag_ == long_name) {
      const std::string_view name = flag_;
      if (!advance()) throw ArgumentError{fmt::format("the flag {} needs a value", name), at_};
      return std::string{flag_};
    }
    if (is({short_name, long_name})) {
      return std::string{trim(flag_.substr(flag_.find_first_of("= ") + 1))};
    }
    if (short_name.size() == 2 && flag_.starts_with(short_name))
      return std::string{flag_.substr(2)};
    return std::nullopt;
  }

 private:
  std::span<const std::string> rest_;
  std::string_view flag_;
  SourceLocation at_;
};

void check_line(std::string_view what, std::string_view text, SourceLocation at) {
  if (text.find_first_of(std::string_view{"\n\r\0", 3}) != std::string_view::npos) {
    throw ArgumentError{
        fmt::format("the {} \"{}...\" holds a line break or a NUL", what,
                    text.substr(0, text.find_first_of(std::string_view{"\n\r\0", 3}))),
        at};
  }
}

void check_name(std::string_view what, std::string_view text, SourceLocation at) {
  check_line(what, text, at);
  if (trim(text).empty()) throw ArgumentError{fmt::format("a {} is empty", what), at};
}

void check_define(const Define& define, SourceLocation at) {
  check_name("macro's name", define.name, at);
  check_line("macro's value", define.value, at);
  if (trim(define.value).ends_with('\\')) {
    throw ArgumentError{fmt::format("the value of {} ends in a backslash", define.name), at};
  }
  const std::string_view name = macro_name(define);
  if (name.empty() || is_digit(name[0]) ||
      !std::all_of(name.begin(), name.end(), is_word_character)) {
    throw ArgumentError{
        fmt::format("\"{}\" is not a macro's name; write a define like \"N=4\"", define.name), at};
  }
}

void undefine(std::string_view name, Flags& flags) {
  std::erase_if(flags.defines, [&](const Define& define) { return macro_name(define) == name; });
}

void add_define(const Define& define, Flags& flags) {
  undefine(macro_name(define), flags);
  flags.defines.push_back(define);
}

void take_flags(std::span<const std::string> given, Flags& flags, SourceLocation at) {
  for (const std::string& flag : given) check_line("flag", flag, at);
  for (FlagReader reader{given, at}; reader.advance();) {
    if (auto folder = reader.value_of("-I", "--include-path")) {
      flags.include_dirs.push_back(std::move(*folder));
    } else if (const auto define = reader.value_of("-D", "--define-macro")) {
      add_define(*define, flags);
    } else if (const auto name = reader.value_of("-U", "--undefine-macro")) {
      undefine(*name, flags);
      if (is_reserved(*name)) flags.others.push_back("--undefine-macro=" + *name);
    } else if (auto header = reader.value_of("-include", "--pre-include")) {
      flags.pre_includes.push_back(std::move(*header));
    } else if (const auto arch = reader.value_of("-arch", "--gpu-architecture")) {
      flags.arch = Arch::parse(*arch, at);
      if (arch->starts_with("compute_") && flags.output == Output::cubin)
        flags.output = Output::ptx;
    } else if (const auto ptxas = reader.value_of("-Xptxas", "--ptxas-options")) {
      flags.others.push_back("--ptxas-options=" + *ptxas);
      flags.has_side_effects |= ptxas->find("-optf") != std::string::npos ||
                                ptxas->find("-options-file") != std::string::npos;
    } else if (reader.is({"-dlto", "--dlink-time-opt"})) {
      flags.output = Output::lto_ir;
    } else if (reader.is({"-optix-ir", "--optix-ir"})) {
      flags.output = Output::optix_ir;
    } else if (reader.is({"-no-source-include", "--no-source-include"})) {
      flags.searches_includers_folder = false;
    } else if (!reader.flag().empty()) {
      flags.records_paths |=
          reader.is({"-G", "--device-debug", "-lineinfo", "--generate-line-info"});
      flags.has_side_effects |=
          reader.is({"-time", "--time", "-fdevice-time-trace", "--fdevice-time-trace", "-pch",
                     "--pch", "-create-pch", "--create-pch", "-use-pch", "--use-pch"});
      flags.others.emplace_back(reader.flag());
    }
  }
}

}  // namespace

std::string_view macro_name(const Define& define) {
  return std::string_view{define.name}.substr(0, define.name.find('('));
}

bool is_reserved(const Define& define) {
  const Names prefixes{"_", "CUDA", "CUB_", "THRUST_", "CCCL", "LIBCUDACXX", "NV_", "NDEBUG"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return define.name.starts_with(prefix); });
}

std::string define_lines(const std::vector<Define>& defines) {
  std::string text;
  for (const Define& define : defines) {
    if (!is_reserved(define)) text += "#define " + define.name + ' ' + define.value + '\n';
  }
  return text.empty() ? text : "#line 1 \"<command line>\"\n" + text;
}

Flags::Flags(const CompileOptions& options, const std::vector<std::string>& added,
             SourceLocation at)
    : arch{options.arch.value_or(default_arch)},
      output{options.output},
      include_dirs{options.include_dirs} {
  for (const Define& define : options.defines) add_define(define, *this);
  take_flags(options.flags, *this, at);
  take_flags(added, *this, at);
  for (const Define& define : defines) check_define(define, at);
  for (const std::string& folder : include_dirs) check_name("include folder's name", folder, at);
  for (const std::string& name : options.kernels) check_name("kernel's name", name, at);
  for (const std::string& name : options.variables) check_name("variable's name", name, at);
  if (arch.major < 1 || arch.major > 99 || arch.minor < 0 || arch.minor > 9) {
    throw ArgumentError{fmt::format("Arch{{{}, {}}} is not an architecture; sm_90 is Arch{{9, 0}}",
                                    arch.major, arch.minor),
                        at};
  }
}

}  // namespace cujit::detail
