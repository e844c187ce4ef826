#include "link/link_job.hpp"

#include <algorithm>

#include "loader/nvjitlink_api.hpp"

namespace cujit::detail {
namespace {

/// In the order of `ImageKind`.
constexpr nvJitLinkInputType input_types[] = {NVJITLINK_INPUT_PTX,    NVJITLINK_INPUT_CUBIN,
                                              NVJITLINK_INPUT_LTOIR,  NVJITLINK_INPUT_FATBIN,
                                              NVJITLINK_INPUT_OBJECT, NVJITLINK_INPUT_LIBRARY};

std::string up_to_nul(std::string text) {
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

/// One handle of nvJitLink's. After a step fails, the later ones do nothing.
class Session {
 public:
  Session(const NvJitLinkApi& api, const std::vector<std::string>& options) : api_{api} {
    // Its own cache would open the driver. Releases that have no cache reject the option.
    std::vector<const char*> words{"-no-cache"};
    for (const std::string& option : options) words.push_back(option.c_str());
    create(words);
    if (status_ == NVJITLINK_ERROR_UNRECOGNIZED_OPTION) {
      destroy();
      words.erase(words.begin());
      create(words);
    }
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { destroy(); }

  void add(const LinkImage& image) {
    if (status_ != NVJITLINK_SUCCESS) return;
    const std::size_t size = image.bytes.size() + (image.kind == ImageKind::ptx ? 1 : 0);
    status_ = api_.nvJitLinkAddData(handle_, input_types[static_cast<int>(image.kind)],
                                    image.bytes.c_str(), size, image.name.c_str());
  }

  bool complete() {
    if (status_ == NVJITLINK_SUCCESS) status_ = api_.nvJitLinkComplete(handle_);
    return status_ == NVJITLINK_SUCCESS;
  }

  std::string cubin() const {
    return fetch(api_.nvJitLinkGetLinkedCubinSize, api_.nvJitLinkGetLinkedCubin);
  }
  std::string ptx() const {
    return up_to_nul(fetch(api_.nvJitLinkGetLinkedPtxSize, api_.nvJitLinkGetLinkedPtx));
  }
  std::string log() const {
    std::string errors = up_to_nul(fetch(api_.nvJitLinkGetErrorLogSize, api_.nvJitLinkGetErrorLog));
    if (errors.empty() && status_ != NVJITLINK_SUCCESS) {
      errors = "error   : nvJitLink failed with code " + std::to_string(status_) + '\n';
    }
    return up_to_nul(fetch(api_.nvJitLinkGetInfoLogSize, api_.nvJitLinkGetInfoLog)) + errors;
  }

 private:
  void create(std::vector<const char*>& words) {
    status_ =
        api_.nvJitLinkCreate(&handle_, static_cast<std::uint32_t>(words.size()), words.data());
  }

  void destroy() {
    if (handle_ != nullptr) api_.nvJitLinkDestroy(&handle_);
    handle_ = nullptr;
  }

  std::string fetch(auto get_size, auto get) const {
    std::size_t size = 0;
    if (handle_ == nullptr || get_size(handle_, &size) != NVJITLINK_SUCCESS || size == 0) return {};
    std::string bytes(size, '\0');
    return get(handle_, bytes.data()) == NVJITLINK_SUCCESS ? bytes : std::string{};
  }

  const NvJitLinkApi& api_;
  nvJitLinkHandle handle_ = nullptr;
  nvJitLinkResult status_ = NVJITLINK_SUCCESS;
};

bool is_lto_ir(const LinkImage& image) { return image.kind == ImageKind::lto_ir; }

/// nvJitLink gives PTX only instead of a CUBIN, and only if every input is LTO-IR.
std::string link_lto_to_ptx(const NvJitLinkApi& api, const LinkJob& job,
                            std::string_view without_optimising = {}) {
  std::vector<std::string> options = job.options;
  if (!without_optimising.empty()) {
    std::erase_if(options, [](const std::string& option) { return option.starts_with("-O"); });
    options.emplace_back(without_optimising);
  }
  options.emplace_back("-ptx");
  Session session{api, options};
  for (const LinkImage& image : job.images) {
    if (is_lto_ir(image)) session.add(image);
  }
  return session.complete() ? session.ptx() : std::string{};
}

}  // namespace

LinkResult call_nvjitlink(const LinkJob& job) {
  LinkResult result;
  const auto api = NvJitLinkApi::open(job.library, result.log);
  if (!api) {
    result.status = LinkResult::Status::no_library;
    return result;
  }
  {
    Session session{*api, job.options};
    for (const LinkImage& image : job.images) session.add(image);
    if (session.complete()) result.cubin = session.cubin();
    result.log = session.log();
  }
  if (result.cubin.empty()) return result;
  result.status = LinkResult::Status::linked;
  const auto lto_images = std::ranges::count_if(job.images, is_lto_ir);
  if (lto_images > 0) result.lto_ptx = link_lto_to_ptx(*api, job);
  // nvJitLink 12.0 refuses the first.
  for (const std::string_view option : {"-O0", "-Xnvvm=-opt=0"}) {
    if (lto_images > 1 && result.unoptimised_ptx.empty())
      result.unoptimised_ptx = link_lto_to_ptx(*api, job, option);
  }
  return result;
}

}  // namespace cujit::detail
