// The compile worker. It is built first and embedded in the library, which talks to it so:
//
//   library: NVRTC's path            worker: empty, or why it cannot open it
//   library: a folder and a job      worker: empty, at once; then the result      (repeated)

#include <cstdlib>

#include "compile/pch/store.hpp"
#include "link/link_helper.hpp"
#include "platform/channel.hpp"
#include "platform/process.hpp"

namespace {

using namespace cujit;

/// NVRTC and its precompiled headers hold hundreds of megabytes, and a new worker is cheap.
constexpr std::chrono::seconds longest_idle{60};

void serve(const platform::Channel& library) {
  std::string why_not;
  const auto nvrtc = detail::NvrtcApi::open(library.receive().value_or("/"), why_not);
  if (!library.send(nvrtc ? "" : why_not) || !nvrtc) return;

  detail::PchStore store;
  while (library.wait(longest_idle)) {
    const auto request = library.receive();
    std::string folder;
    detail::NvrtcJob job;
    if (!request || !detail::Reader{*request}(folder, job).succeeded()) return;
    library.send("");
    platform::change_folder(folder);
    const detail::NvrtcResult result = store.compile(*nvrtc, job);
    platform::change_folder("/");  // An idle worker must not keep a file system busy.
    library.send(detail::Writer{}(result).bytes);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const bool links = argv[0] == std::string_view{detail::link_helper_name};
  (links ? detail::serve_link
         : serve)(platform::Channel::to_starter(argv, platform::UnnamedFile::remove_unfinished));
  std::_Exit(EXIT_SUCCESS);
}
