#include "sim/machine/code/image_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <system_error>

#include "sim/config/text_file.hpp"
#include "sim/machine/code/device_runtime.hpp"
#include "sim/machine/code/failed_loads.hpp"
#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"
#include "sim/origin/store.hpp"

namespace cujit::sim::machine {
namespace {

/// Then, for each input, a line "SIZE NAME" and SIZE bytes.
constexpr std::string_view bundle_heading = "cujit-sim linked PTX, version 1\n";

/// An ELF file, an archive, a fatbin or its wrapper, by the first four bytes.
bool is_compiled(std::string_view data) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"\177ELF", "!<ar", "\x50\xED\x55\xBA", "\xB1\x43\x62\x46"},
      [&](const char* magic) { return data.starts_with(magic); });
}

std::vector<PtxSource> split_bundle(std::string_view text) {
  std::vector<PtxSource> sources;
  for (text.remove_prefix(bundle_heading.size()); !text.empty();) {
    std::size_t size = text.size();
    std::from_chars(text.begin(), text.end(), size);
    const std::size_t space = text.find(' ');
    const std::size_t end = text.find('\n');
    require(space < end && end < text.size() && size < text.size() - end, CUDA_ERROR_INVALID_IMAGE);
    sources.push_back({text.substr(end + 1, size), text.substr(space + 1, end - space - 1)});
    text.remove_prefix(end + 1 + size);
  }
  return sources;
}

/// Runs the PTX front end without the lock. A symbol that does not resolve gives `link_code`.
template <class Step>
auto compile(CUresult link_code, const Step& step) {
  try {
    const Unlocked unlocked;
    return step();
  } catch (const PtxError& error) {
    throw Failure{error.kind() == PtxError::Kind::unsupported_version
                      ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                  : error.kind() == PtxError::Kind::link ? link_code
                                                         : CUDA_ERROR_INVALID_PTX,
                  error.what()};
  }
}

/// The PTX from which a compiler made an output, for the architecture that the devices would take.
std::vector<std::string> ptx_behind(const std::optional<Origin>& origin) {
  if (!origin) refuse_unknown_binary();
  const Origin::Variant* variant = origin->variant_for(Machine::get().device(0).arch());
  if (variant == nullptr) fail(CUDA_ERROR_NO_BINARY_FOR_GPU);
  return variant->ptx;
}

Counting wanted_counting() {
  const Config& config = Machine::get().config;
  if (config.has_counters) return Counting::everything;
  return config.counts() ? Counting::coverage : Counting::nothing;
}

Image link_texts(CUresult link_code, const std::vector<PtxSource>& inputs) {
  const std::vector<PtxSource> sources = with_device_runtime(inputs);
  Image image = compile(link_code, [&] { return Image{sources, wanted_counting()}; });
  notify(&MachineObserver::built, image, std::span{sources});
  return image;
}

Image parse_image(const void* data) {
  const std::string_view text = &deref(static_cast<const char*>(data));
  if (is_compiled(text)) {
    const std::vector<std::string> texts = ptx_behind(OriginStore{}.recall_at(data));
    std::vector<PtxSource> sources;
    sources.reserve(texts.size());
    for (const std::string& each : texts) sources.push_back({each});
    return link_texts(CUDA_ERROR_INVALID_PTX, sources);
  }
  if (text.starts_with(bundle_heading))
    return link_texts(CUDA_ERROR_INVALID_PTX, split_bundle(text));
  if (text.find(".version") == std::string_view::npos) {
    throw Failure{CUDA_ERROR_INVALID_IMAGE,
                  "ptx, line 1; error: this is not PTX: it has no .version"};
  }
  return link_texts(CUDA_ERROR_INVALID_PTX, {{text}});
}

}  // namespace

JitOptions::JitOptions(unsigned count, const CUjit_option* keys, void** values) {
  require(count == 0 || (keys != nullptr && values != nullptr));
  for (unsigned i = 0; i < count; ++i) {
    const CUjit_option key = keys[i];
    require(static_cast<unsigned>(key) < CU_JIT_NUM_OPTIONS);
    const bool is_info = key == CU_JIT_INFO_LOG_BUFFER || key == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES;
    Log& log = is_info ? info_ : error_;
    if (key == CU_JIT_INFO_LOG_BUFFER || key == CU_JIT_ERROR_LOG_BUFFER) {
      log.text = static_cast<char*>(values[i]);
    } else if (is_info || key == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      log.size = &values[i];
      log.capacity = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(values[i]));
    } else if (key == CU_JIT_WALL_TIME) {
      wall_time_ = &values[i];
    }
  }
}

void JitOptions::Log::write(std::string_view message) const {
  if (text == nullptr || capacity == 0) return;
  const std::size_t length = message.copy(text, capacity - 1);
  text[length] = '\0';
  *size = reinterpret_cast<void*>(length);
}

JitOptions::Timer::Timer(const JitOptions& options) : slot{options.wall_time_} {
  options.info_.write("");
  options.error_.write("");
}

JitOptions::Timer::~Timer() {
  const float milliseconds =
      std::chrono::duration<float, std::milli>{std::chrono::steady_clock::now() - start}.count();
  if (slot != nullptr) std::memcpy(static_cast<void*>(slot), &milliseconds, sizeof milliseconds);
}

void JitOptions::write_error(const Failure& failure) const {
  const std::string message = failure.what();
  note_failed_load();
  // The caller may have PTX to fall back to. If not, the end of the run tells.
  const bool can_wait = failure.code() == CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (error_.text == nullptr && !message.empty() && !can_wait) tell_user(message);
  error_.write(message);
}

Image build_image(std::span<const PtxSource> sources) {
  Image image{sources, wanted_counting()};
  notify(&MachineObserver::built, image, sources);
  return image;
}

Image load_image(const void* data) {
  Image image = parse_image(data);
  note_successful_load();
  return image;
}

std::string read_image_file(const char* path) try {
  constexpr std::size_t most_mebibytes = 1024;
  return read_file(&deref(path), most_mebibytes);
} catch (const std::system_error& error) {
  const bool is_folder = error.code() == std::errc::is_a_directory;
  fail(is_folder ? CUDA_ERROR_INVALID_IMAGE : CUDA_ERROR_FILE_NOT_FOUND);
} catch (const std::invalid_argument&) {
  fail(CUDA_ERROR_INVALID_IMAGE);
}

void check_image_fits(const Image& image, const Device& device, bool whatever_its_target) {
  const Target target{image.target(), image.target_suffix()};
  if (!whatever_its_target && !target.runs_on(device.arch())) {
    throw Failure{CUDA_ERROR_INVALID_PTX,
                  fmt::format("the PTX is for {}, but the simulated device is sm_{}; compile for "
                              "that, or choose another --profile",
                              target.name(), device.arch())};
  }
  const int limit = device.attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  for (const KernelInfo& kernel : image.kernels()) {
    if (std::cmp_greater(kernel.const_bytes, limit)) {
      throw Failure{CUDA_ERROR_INVALID_PTX,
                    fmt::format("{} uses {} bytes of constant data, but the limit is {}",
                                kernel.name, kernel.const_bytes, limit)};
    }
  }
}

void Linker::add(CUjitInputType type, std::string_view data, const char* name) {
  require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES && !data.empty());
  // A link takes only what it needs of a library, and names that if it is missing.
  if (type == CU_JIT_INPUT_LIBRARY && is_archive(data)) return;
  const auto self = share();
  std::string label = name != nullptr ? name : "ptx";
  std::ranges::replace(label, '\n', ' ');
  options_.reporting([&] {
    const bool is_ptx = type == CU_JIT_INPUT_PTX && !is_compiled(data);
    for (const std::string& text : is_ptx
                                       ? std::vector{std::string{data.substr(0, data.find('\0'))}}
                                       : ptx_behind(OriginStore{}.recall(data))) {
      compile(CUDA_ERROR_INVALID_PTX, [&] { Image::check_syntax({text, label}); });
      if (bundle_.empty()) bundle_ = bundle_heading;
      bundle_ += fmt::format("{} {}\n{}", text.size(), label, text);
    }
  });
}

std::string& Linker::complete() {
  require(!bundle_.empty(), CUDA_ERROR_UNKNOWN);
  const auto self = share();
  const Device& device = Context::current().device;
  options_.reporting([&, text = bundle_] {
    check_image_fits(link_texts(CUDA_ERROR_INVALID_SOURCE, split_bundle(text)), device);
  });
  return bundle_;
}

}  // namespace cujit::sim::machine
