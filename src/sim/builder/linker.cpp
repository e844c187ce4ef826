// Changes the linker's own arguments, so it makes no difference whether nvcc, a host compiler or
// another language's called it.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "sim/builder/steps.hpp"
#include "sim/support/open_file.hpp"

namespace cujit::sim::builder {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view static_runtime = "libcudart_static.a";

/// With response files read, and with the values of -l and -L joined to them.
void spell_out(const Words& given, Words& words, int depth = 0) {
  constexpr int deepest_response_file = 16;
  for (const std::string& word : given) {
    const bool names_file = word.starts_with('@') && depth < deepest_response_file;
    if (const auto text = names_file ? contents_of(word.substr(1)) : std::nullopt) {
      spell_out(split_words(*text), words, depth + 1);
    } else if (!words.empty() && (words.back() == "-l" || words.back() == "-L")) {
      words.back() += word;
    } else if (word == "--library" || word.starts_with("--library=")) {
      words.push_back("-l" + word.substr(std::min(word.find('='), word.size() - 1) + 1));
    } else if (word == "--library-path" || word.starts_with("--library-path=")) {
      words.push_back("-L" + word.substr(std::min(word.find('='), word.size() - 1) + 1));
    } else {
      words.push_back(word);
    }
  }
}

/// Linkers take one dash or two, and a value after an equals sign.
bool has_option(const Words& words, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    if (!word.starts_with('-')) return false;
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    return std::ranges::find(names, word.substr(0, word.find('='))) != names.end();
  });
}

/// If `words[index]` asks for the static runtime, the folder that it is in.
std::optional<fs::path> static_runtime_folder(const Words& words, std::size_t index) {
  const std::string& word = words[index];
  if (word == "-lcudart_static" || word == "-l:" + std::string{static_runtime}) {
    Words places = words;
    // GNU ld searches these unasked. The compiler names its other folders.
    places.insert(places.end(), {"-L/usr/local/lib64", "-L/usr/local/lib"});
    for (const std::string& place : places) {
      std::error_code ignored;
      if (place.starts_with("-L") &&
          fs::exists(fs::path{place.substr(2)} / static_runtime, ignored))
        return place.substr(2);
    }
  } else if (!word.starts_with('-') && fs::path{word}.filename() == static_runtime &&
             words[index - 1] != "--exclude-libs" && fs::exists(word)) {
    return fs::absolute(word).parent_path();
  }
  return {};
}

/// NVIDIA's wheels have only the name with a version.
std::optional<fs::path> shared_runtime_beside(const fs::path& folder) {
  for (const fs::path& place : {folder, fs::canonical(folder / static_runtime).parent_path()}) {
    for (const char* name : {"libcudart.so", "libcudart.so.13"}) {
      if (fs::exists(place / name)) return fs::canonical(place / name);
    }
  }
  return {};
}

/// What came in a response file may be too long for a command line.
std::string as_response_file(const Words& words) {
  const std::string text = join_words(words);
  const int file = memfd_create("cujit-link", 0);
  if (file < 0 || write(file, text.data(), text.size()) != std::ssize(text)) {
    throw std::system_error{errno, std::generic_category(), "cannot write the linker's arguments"};
  }
  return "@/proc/self/fd/" + std::to_string(file);
}

}  // namespace

int run_linker(Call call) {
  Words given;
  spell_out(call.words, given);
  Words words{given.front()};
  std::optional<fs::path> shared;
  for (std::size_t index = 1; index < given.size(); ++index) {
    const auto folder = static_runtime_folder(given, index);
    if (!folder) {
      words.push_back(given[index]);
      continue;
    }
    shared = shared_runtime_beside(*folder);
    if (!shared || !has_option(given, {"shared", "Bshareable", "dynamic-linker"})) {
      warn((shared ? "this link is static or partial (-static or -r)"
                   : "there is no libcudart.so in " + folder->string()) +
           ", so it keeps the static CUDA runtime, which cannot run on the simulator");
      call.become();
    }
    words.insert(words.end(), {"--push-state", "-Bdynamic", *shared, "--pop-state"});
  }
  if (!shared) call.become();

  // The program needed no library before, so it must find this one unaided. Any -rpath turns
  // LD_RUN_PATH off.
  const std::string others = has_option(given, {"rpath"}) ? "" : variable("LD_RUN_PATH");
  if (!others.empty()) words.insert(words.end(), {"-rpath", others});
  words.insert(words.end(), {"-rpath", shared->parent_path()});
  const auto is_file = [](const std::string& word) { return word.starts_with('@'); };
  if (std::ranges::any_of(call.words, is_file)) {
    words = {words.front(), as_response_file({words.begin() + 1, words.end()})};
  }
  call.words = words;
  call.become();
}

}  // namespace cujit::sim::builder
