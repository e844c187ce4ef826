#include "compile/scan/fence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "compile/failure.hpp"
#include "platform/file.hpp"

namespace cujit::detail {
namespace {

// A probe asks under two folders, one for the headers that exist and one for those that do not, and
// divides by zero if neither has the name. Outside an #if, the unknown identifier is the error.
// NVRTC's probe takes no escaped quote and no second '>', so each kind of name has its own form.
constexpr std::string_view fence_macros = R"(#define __cujit_quote(...) #__VA_ARGS__
#define __cujit_path(__f, ...) </__f/__VA_ARGS__>
#define __cujit_text(__f, ...) __cujit_quote(/__f/__VA_ARGS__)
#define __cujit_fence(__f, ...) __cujit_path(__f, __cujit_quote(__VA_ARGS__))
#define __cujit_ask(__n, ...) (__has_include(__n(__cujit_yes, __VA_ARGS__)) || \
    1 / (__has_include(__n(__cujit_no, __VA_ARGS__)) + __cujit_unknown) - 1)
#define __cujit_quoted(...) __cujit_ask(__cujit_path, __VA_ARGS__)
#define __cujit_angled(...) __cujit_ask(__cujit_text, __VA_ARGS__)
#define __cujit_quoted_next(...) (1 / __cujit_unknown)
#define __cujit_angled_next(...) (1 / __cujit_unknown)
)";

constexpr std::string_view probe_errors[] = {
    "error: division by zero", "__cujit_unknown",
    "error: extra text after expected end of preprocessing directive",
    "error: expected a member name", "error: missing closing quote"};

struct Edit {
  std::size_t begin;
  std::size_t end;
  std::string text;
};

/// As the preprocessor's `#` writes it.
std::string stringized(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || (c == '\\' && text.starts_with('"'))) result += '\\';
    result += c;
  }
  return result + '"';
}

}  // namespace

Fence::Fence(const IncludeGraph& graph) : graph_{graph} {
  names_.reserve(graph.files.size());
  for (const SourceFile& file : graph.files) {
    names_.push_back(std::string{virtual_folder} +
                     digest_of(file.origin, file.path).hex().substr(16));
    if (file.origin == SourceFile::Origin::command_line) continue;
    has_probes_ |= !file.source->open_probes.empty();
    has_computed_includes_ |= !file.source->computed_includes.empty();
  }
  probes_quoted_names_ = std::ranges::any_of(
      graph.probes, [](const auto& probe) { return probe.first.starts_with('"'); });
}

std::string Fence::name_of(FileIndex target, const std::string& spelling) const {
  if (target >= 0) return name_of(target);
  return platform::is_absolute(spelling) ? std::string{virtual_folder} + spelling : spelling;
}

std::string Fence::folder_for(FileIndex index, bool is_next) const {
  return (is_next ? "__cujit_next_" : "__cujit_in_") + name_of(index).substr(virtual_folder.size());
}

std::string Fence::around(FileIndex index, std::string_view text, std::size_t begin,
                          std::size_t end, const Namer& namer) const {
  const SourceFile& file = graph_[index];
  std::list<Edit> edits;
  for (std::size_t i = 0; i < file.targets.size(); ++i) {
    const Reference& reference = file.source->references[i];
    const std::string name = namer(i);
    // An error about a missing header shows the line, which should be the user's.
    if (file.targets[i] < 0 && name == reference.header.spelling) continue;
    edits.push_back({reference.begin, reference.end,
                     (reference.is_probe ? "__has_include(\"" : "include \"") + name + '"'});
  }
  for (const ComputedInclude& include : file.source->computed_includes) {
    edits.push_back({include.begin, include.keyword_end,
                     "include __cujit_fence(" + folder_for(index, include.is_next) + ','});
    edits.push_back({include.end, include.end, ")"});
  }
  const bool is_quoted = probes_quoted_names_ && file.origin != SourceFile::Origin::toolkit;
  for (const Suspect& probe : file.source->open_probes) {
    edits.push_back({probe.begin, probe.end, is_quoted ? "__cujit_quoted" : "__cujit_angled"});
  }
  edits.sort([](const Edit& a, const Edit& b) { return a.begin < b.begin; });

  text = text.substr(0, end);
  std::string result;
  result.reserve(text.size() - begin + 64 * edits.size() + 1);
  for (const Edit& edit : edits) {
    if (edit.begin < begin || edit.end > text.size()) continue;
    result += text.substr(begin, edit.begin - begin);
    for (const char c : text.substr(edit.begin, edit.end - edit.begin)) {
      if (c == '\n') result += "\\\n";
    }
    result += edit.text;
    begin = edit.end;
  }
  result.append(text.substr(begin)).append("\n");
  return result;
}

std::string_view Fence::macros() const {
  return has_probes_ || has_computed_includes_ ? fence_macros : "";
}

void Fence::add_guesses(std::vector<MemoryFile>& headers) const {
  std::map<std::string, std::string> texts;
  for (FileIndex index = 0; index < static_cast<FileIndex>(graph_.files.size()); ++index) {
    for (const auto& [header, use, target] : graph_[index].guesses) {
      if (use == Guess::Use::probe || target < 0) continue;
      texts.emplace(fmt::format("/{}/{}", folder_for(index, use == Guess::Use::include_next),
                                stringized(header.text())),
                    fmt::format("#include \"{}\"\n", name_of(target)));
    }
  }
  for (const auto& [name, exists] : graph_.probes) {
    texts.emplace((exists ? "/__cujit_yes/" : "/__cujit_no/") + name, "\n");
  }
  for (auto& [name, text] : texts) headers.push_back({name, std::move(text)});
}

bool Fence::stopped(const NvrtcResult& result) const {
  if (result.status != NVRTC_ERROR_COMPILATION) return false;
  if (has_probes_ && std::ranges::any_of(probe_errors, [&](std::string_view error) {
        return result.log.find(error) != std::string::npos;
      })) {
    return true;
  }
  const auto missing = missing_header(result);
  if (!missing) return false;
  // It is the user's error only if the scan looked for that name, and never passed over it.
  bool is_absent = false;
  for (const SourceFile& file : graph_.files) {
    for (std::size_t i = 0; i < file.targets.size(); ++i) {
      if (file.targets[i] >= 0 || file.source->references[i].header.spelling != *missing) continue;
      if (file.targets[i] == not_followed) return true;
      is_absent = true;
    }
  }
  return !is_absent;
}

}  // namespace cujit::detail
