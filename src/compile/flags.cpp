#include "compile/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <unordered_map>

#include <cujit/error.hpp>

#include "compile/flag_table.hpp"
#include "compile/host/code.hpp"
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

  std::string_view name() const { return flag_.substr(0, flag_.find_first_of("= ")); }

  bool is(Names names) const { return std::ranges::find(names, name()) != names.end(); }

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

/// The items of a list, which nvcc separates by commas and a shell by spaces.
std::vector<std::string> items_of(std::string_view list, std::string_view separators = ", ") {
  std::vector<std::string> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find_first_of(separators));
    if (!item.empty()) items.emplace_back(item);
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

/// nvcc reads "A=1,B=2" and "A,B" as two macros. The comma of "T=pair<int,int>" stays in its value.
std::vector<std::string> defines_in(const std::string& text) {
  std::vector<std::string> items = items_of(text, ",");
  const bool has_value = !items.empty() && items[0].find('=') != std::string::npos;
  const auto is_define = [&](std::string_view item) {
    const std::string_view name = item.substr(0, item.find('='));
    return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character) &&
           (!has_value || name.size() < item.size()) && item.find_first_of("\"'({<") == item.npos;
  };
  return items.size() > 1 && std::ranges::all_of(items, is_define) ? items : std::vector{text};
}

class FlagTaker {
 public:
  FlagTaker(Flags& flags, SourceLocation at) : flags_{flags}, at_{at} {}

  void define(const Define& define) {
    undefine(macro_name(define));
    places_[std::string{macro_name(define)}] = defines_.size();
    defines_.emplace_back(define);
  }

  void take(std::span<const std::string> given) {
    for (const std::string& flag : given) check_line("flag", flag, at_);
    for (FlagReader reader{given, at_}; reader.advance();) {
      if (!reader.flag().empty() && !take_for_preprocessor(reader) && !take_target(reader) &&
          !take_for_tools(reader)) {
        take_other(reader);
      }
    }
  }

  void finish() {
    for (std::optional<Define>& define : defines_) {
      if (define) flags_.defines.push_back(std::move(*define));
    }
    flags_.include_dirs.insert(flags_.include_dirs.end(), system_dirs_.begin(), system_dirs_.end());
    if (generated_.empty()) return;
    // A program has one target, so the list gives the one that a GPU of `arch` would run.
    std::ranges::sort(generated_);
    const auto is_too_new = [&](Arch arch) {
      return Arch{arch.major, arch.minor} > Arch{flags_.arch.major, flags_.arch.minor};
    };
    const auto too_new = std::ranges::find_if(generated_, is_too_new);
    flags_.arch = too_new == generated_.begin() ? *too_new : *(too_new - 1);
  }

 private:
  void undefine(std::string_view name) {
    const auto place = places_.find(std::string{name});
    if (place != places_.end()) defines_[place->second].reset();
  }

  bool take_for_preprocessor(FlagReader& reader) {
    if (const auto folder = reader.value_of("-I", "--include-path")) {
      flags_.include_dirs.push_back(*folder);
      // A comma may be in a folder's name, or between two.
      if (folder->find(',') == std::string::npos) return true;
      std::ranges::move(items_of(*folder, ","), std::back_inserter(flags_.include_dirs));
    } else if (const auto folders = reader.value_of("-isystem", "--system-include")) {
      std::ranges::move(items_of(*folders, ","), std::back_inserter(system_dirs_));
    } else if (const auto text = reader.value_of("-D", "--define-macro")) {
      for (const std::string& one : defines_in(*text)) define(one);
    } else if (const auto names = reader.value_of("-U", "--undefine-macro")) {
      for (const std::string& name : items_of(*names)) {
        undefine(name);
        if (is_reserved(name)) flags_.others.push_back("--undefine-macro=" + name);
      }
    } else if (auto header = reader.value_of("-include", "--pre-include")) {
      flags_.pre_includes.push_back(std::move(*header));
    } else if (reader.is({"-no-source-include", "--no-source-include"})) {
      flags_.searches_includers_folder = false;
    } else {
      return false;
    }
    return true;
  }

  bool take_target(FlagReader& reader) {
    if (const auto arch = reader.value_of("-arch", "--gpu-architecture")) {
      if (is_among(*arch, " native all all-major ")) return true;
      flags_.arch = Arch::parse(*arch, at_);
      if (arch->starts_with("compute_") && flags_.output == Output::cubin) {
        flags_.output = Output::ptx;
      }
    } else if (const auto codes = reader.value_of("-code", "--gpu-code")) {
      for (const std::string& code : items_of(*codes)) {
        if (!code.starts_with("sm_")) continue;
        generated_.push_back(Arch::parse(code, at_));
        if (flags_.output == Output::ptx) flags_.output = Output::cubin;
      }
    } else if (const auto pair = reader.value_of("-gencode", "--generate-code")) {
      const std::vector<std::string> items = items_of(*pair, ",=");
      const auto key = std::ranges::find(items, "arch");
      if (items.end() - key < 2) {
        throw ArgumentError{"write -gencode like arch=compute_90,code=sm_90", at_};
      }
      generated_.push_back(Arch::parse(key[1], at_));
    } else if (reader.is({"-dlto", "--dlink-time-opt", "-lto", "--lto", "-ltoir", "--ltoir"})) {
      flags_.output = Output::lto_ir;
    } else if (reader.is({"-optix-ir", "--optix-ir"})) {
      flags_.output = Output::optix_ir;
    } else if (reader.is({"-ptx", "--ptx"})) {
      flags_.output = Output::ptx;
    } else {
      return false;
    }
    return true;
  }

  bool take_for_tools(FlagReader& reader) {
    if (const auto ptxas = reader.value_of("-Xptxas", "--ptxas-options")) {
      take_for_ptxas(*ptxas);
    } else if (reader.is({"-res-usage", "--resource-usage"})) {
      take_for_ptxas("-v");
    } else if (const auto host = reader.value_of("-Xcompiler", "--compiler-options")) {
      // nvcc has the host's compiler preprocess device code too.
      const std::vector<std::string> items = items_of(*host);
      for (FlagReader inner{items, at_}; inner.advance();) take_for_preprocessor(inner);
    } else if (const auto front_end = reader.value_of("-Xcudafe", "--cudafe-options")) {
      for (std::string item : items_of(*front_end, " ")) {
        const auto name_end = std::ranges::find(item, '=');
        std::replace(item.begin(), name_end, '_', '-');
        take({&item, 1});
      }
    } else if (reader.is({"-Wno-deprecated-declarations", "--Wno-deprecated-declarations"})) {
      flags_.others.emplace_back("--diag-suppress=1215,1444");
    } else if (const auto kinds = reader.value_of("-Werror", "--Werror")) {
      if (kinds->find("deprecated-declarations") != std::string::npos) {
        flags_.others.emplace_back("--diag-error=1215,1444");
      }
      if (kinds->find("all-warnings") == std::string::npos) return true;
      flags_.warnings_are_errors = true;
      define("__CUJIT_WARNINGS_ARE_ERRORS__");  // So that it is in the cache's key.
    } else {
      return false;
    }
    return true;
  }

  void take_for_ptxas(const std::string& list) {
    std::vector<std::string> options;
    for (const std::string& item : items_of(list)) {
      if (item.starts_with('-') || options.empty()) {
        flags_.has_side_effects |= !is_plain_ptxas_flag(item.substr(0, item.find('=')));
        options.push_back(item);
      } else {
        options.back() += (options.back().find('=') == std::string::npos ? '=' : ',') + item;
      }
    }
    if (list.find(',') == std::string::npos) options = {list};
    for (const std::string& option : options) flags_.others.push_back("--ptxas-options=" + option);
  }

  void take_other(FlagReader& reader) {
    const std::string_view name = reader.name();
    const KnownFlag known = look_up_flag(name);
    std::string flag{reader.flag()};
    if (known.has_value && !flag.substr(name.size()).starts_with('=')) {
      flag = fmt::format("{}={}", known.spelling, reader.value_of(name, name).value_or(""));
    }
    const bool is_for_linker = name.starts_with("-L") || name.starts_with("-lcu");
    if (known.effect == KnownFlag::Effect::on_host || is_for_linker) return;
    flags_.has_side_effects |= known.effect == KnownFlag::Effect::on_files;
    flags_.records_paths |= is_among(known.spelling, " --device-debug --generate-line-info ");
    flags_.all_is_for_device |= known.spelling == "--device-as-default-execution-space";
    flags_.has_tiles |= known.spelling == "--enable-tile";
    flags_.others.push_back(std::move(flag));
  }

  Flags& flags_;
  SourceLocation at_;
  std::vector<std::optional<Define>> defines_;  // Empty where a later flag overrode one.
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<std::string> system_dirs_;
  std::vector<Arch> generated_;
};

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
  FlagTaker taker{*this, at};
  for (const Define& define : options.defines) taker.define(define);
  taker.take(options.flags);
  taker.take(added);
  taker.finish();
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
