#include <nvrtc.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "sim/origin/saved_sources.hpp"
#include "sim/watch/watch.hpp"

namespace cujit::sim::watch {
namespace {

/// What each program was made from, while sources are to be saved.
struct ProgramTexts {
  static ProgramTexts& get() {
    static auto& only = *new ProgramTexts;
    return only;
  }

  std::mutex mutex;
  std::map<nvrtcProgram, std::vector<SavedSources::Text>> of_program;
};

void keep_texts(const LibraryCall& call) {
  const auto* const name = call.argument<const char*>(2);
  std::vector<SavedSources::Text> texts{
      {name != nullptr && *name != '\0' ? name : "default_program", call.argument<const char*>(1)}};
  for (int i = 0; i < call.argument<int>(3); ++i) {
    texts.push_back({call.argument<const char**>(5)[i], call.argument<const char**>(4)[i]});
  }
  ProgramTexts& all = ProgramTexts::get();
  const std::lock_guard lock{all.mutex};
  all.of_program[*call.argument<nvrtcProgram*>(0)] = std::move(texts);
}

void save_texts(const SavedSources& folder, nvrtcProgram program, const std::string& ptx) {
  ProgramTexts& all = ProgramTexts::get();
  const std::lock_guard lock{all.mutex};
  std::vector<SavedSources::Text>& texts = all.of_program[program];
  // Line numbers mean nothing in a text that renumbers its lines.
  std::erase_if(texts, [&](const SavedSources::Text& each) {
    return each.text.starts_with("#line ") || each.text.find("\n#line ") != std::string::npos ||
           ptx.find(each.name.substr(each.name.rfind('/') + 1) + '"') == std::string::npos;
  });
  folder.save(ptx, texts);
}

}  // namespace

void before_nvrtc_call(const LibraryCall& call) {
  const auto* const program = call.argument<nvrtcProgram*>(0);
  if (call.name() != "nvrtcDestroyProgram" || program == nullptr || !SavedSources::chosen()) return;
  ProgramTexts& all = ProgramTexts::get();
  const std::lock_guard lock{all.mutex};
  all.of_program.erase(*program);
}

void after_nvrtc_call(const LibraryCall& call) {
  const auto folder = SavedSources::chosen();
  if (call.name() == "nvrtcCreateProgram" && folder) keep_texts(call);
  const bool gives_cubin = call.name() == "nvrtcGetCUBIN";
  if (!gives_cubin && !(call.name() == "nvrtcGetPTX" && folder)) return;

  // A program that has a CUBIN has its PTX too.
  auto* const program = call.argument<nvrtcProgram>(0);
  const std::string ptx =
      fetch_text(program, CUJIT_SIBLING(call, nvrtcGetPTXSize), CUJIT_SIBLING(call, nvrtcGetPTX));
  const auto target = Target::of_ptx(ptx);
  std::size_t size = 0;
  if (target && gives_cubin &&
      CUJIT_SIBLING(call, nvrtcGetCUBINSize)(program, &size) == NVRTC_SUCCESS) {
    remember({call.argument<const char*>(1), size}, {{{*target, false, {ptx}}}});
  }
  if (target && folder) save_texts(*folder, program, ptx);
}

}  // namespace cujit::sim::watch
