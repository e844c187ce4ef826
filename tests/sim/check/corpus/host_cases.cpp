// check_corpus FOLDER FILE NAME bug|fixed [ARCH THREADS SHARED_BYTES]: runs one case, on a GPU or on
// the simulator.
// cujit's owners would prevent most of the host's bugs, so those use the driver's calls.

#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include <cujit/cujit.hpp>
#include <cujit/raw.hpp>

namespace {

constexpr cujit::SourceLocation at{};
constexpr unsigned n = 128;
constexpr std::size_t bytes = n * sizeof(int);

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// Two streams, and two zeroed arrays.
struct Host {
  Host(const cujit::Program& kernels, bool has_bug) : bug{has_bug}, program{kernels} {
    for (const CUdeviceptr array : {x, y}) CUJIT_CALL(at, cuMemsetD8Async, array, 0, bytes, a);
    CUJIT_CALL(at, cuStreamSynchronize, a);
  }

  void launch(CUstream stream, const char* name, CUdeviceptr one, CUdeviceptr two = 0,
              unsigned threads = n) {
    void* arguments[] = {&one, &two};
    const cujit::Kernel& kernel = loaded.emplace_back(program.kernel(device, name));
    CUJIT_CALL(at, cuLaunchKernel, kernel.native(), 1, 1, 1, threads, 1, 1, 0, stream, arguments,
               nullptr);
  }
  /// From `x` to `y`, as a launch that may overlap the one before it.
  void launch_dependent(const char* name) {
    first.launch(loaded.emplace_back(program.kernel(device, name)),
                 {.grid = 1, .block = n, .programmatic = true}, x_owner, y_owner);
  }
  void a_then_b() const { second.wait(first); }
  [[nodiscard]] CUdeviceptr allocate_on(CUstream stream) const {
    return CUJIT_GET(at, cuMemAllocFromPoolAsync, bytes, pool.native(), stream);
  }

  const bool bug;
  const cujit::Program& program;
  cujit::Device device{0};
  cujit::ContextScope scope = cujit::Context{device}.push();
  cujit::MemoryPool pool{device};
  cujit::Stream first{device};
  cujit::Stream second{device};
  CUstream a = first.native();
  CUstream b = second.native();
  cujit::DevicePtr<int> x_owner{device, n};
  cujit::DevicePtr<int> y_owner{device, n};
  cujit::PinnedPtr<int> pinned_owner{device, std::vector<int>(n)};
  CUdeviceptr x = address(x_owner.data());
  CUdeviceptr y = address(y_owner.data());
  CUdeviceptr pinned = address(pinned_owner.data());
  std::vector<cujit::Kernel> loaded;
};

using Case = void (*)(Host&);

std::map<std::string, Case>& cases() {
  static std::map<std::string, Case> all;
  return all;
}

#define CASE(check, name)                                      \
  void name(Host& h);                                          \
  const bool has_##name = cases().emplace(#name, name).second; \
  void name(Host& h)

CASE(memory, launch_after_free) {
  const CUdeviceptr data = CUJIT_GET(at, cuMemAlloc, bytes);
  h.launch(h.a, "produce", data);
  if (h.bug) CUJIT_CALL(at, cuMemFree, data);
  h.launch(h.a, "consume", data, h.y);
  if (!h.bug) CUJIT_CALL(at, cuMemFree, data);
}

CASE(memory, launch_after_async_free) {
  const CUdeviceptr data = h.allocate_on(h.a);
  h.launch(h.a, "produce", data);
  if (h.bug) CUJIT_CALL(at, cuMemFreeAsync, data, h.a);
  h.launch(h.a, "consume", data, h.y);
  if (!h.bug) CUJIT_CALL(at, cuMemFreeAsync, data, h.a);
}

CASE(memory, free_on_another_stream) {
  const CUdeviceptr data = h.allocate_on(h.a);
  h.launch(h.a, "produce", data);
  if (!h.bug) h.a_then_b();
  CUJIT_CALL(at, cuMemFreeAsync, data, h.b);  // finds free_on_another_stream
}

CASE(memory, use_before_allocation) {
  const CUdeviceptr data = h.allocate_on(h.a);
  if (!h.bug) h.a_then_b();
  CUJIT_CALL(at, cuMemsetD8Async, data, 0, bytes, h.b);  // finds use_before_allocation
  CUJIT_CALL(at, cuMemFreeAsync, data, h.b);
}

CASE(uninit, download_of_half_a_result) {
  const CUdeviceptr data = CUJIT_GET(at, cuMemAlloc, bytes);
  h.launch(h.a, "produce", data, 0, h.bug ? n / 2 : n);
  CUJIT_CALL(at, cuMemcpyAsync, h.pinned, data, bytes, h.a);  // finds download_of_half_a_result
  CUJIT_CALL(at, cuMemFree, data);
}

CASE(uninit, memset_in_elements) {
  const CUdeviceptr data = CUJIT_GET(at, cuMemAlloc, bytes);
  CUJIT_CALL(at, cuMemsetD8Async, data, 0, h.bug ? n : bytes, h.a);
  CUJIT_CALL(at, cuMemcpyAsync, h.x, data, bytes, h.a);
  CUJIT_CALL(at, cuMemcpyAsync, h.pinned, h.x, bytes, h.a);  // finds memset_in_elements
  CUJIT_CALL(at, cuMemFree, data);
}

CASE(stream, kernel_before_its_upload) {
  CUJIT_CALL(at, cuMemcpyAsync, h.x, h.pinned, bytes, h.a);  // finds kernel_before_its_upload
  if (!h.bug) h.a_then_b();
  h.launch(h.b, "consume", h.x, h.y);
}

CASE(stream, download_on_another_stream) {
  h.launch(h.a, "produce", h.x);
  if (!h.bug) CUJIT_CALL(at, cuStreamSynchronize, h.a);
  CUJIT_CALL(at, cuMemcpyAsync, h.pinned, h.x, bytes, h.b);  // finds download_on_another_stream
}

CASE(stream, event_recorded_too_early) {
  const cujit::Event early = h.first.record();
  CUJIT_CALL(at, cuMemsetD8Async, h.x, 1, bytes, h.a);  // finds event_recorded_too_early
  h.bug ? h.second.wait(early) : h.a_then_b();
  h.launch(h.b, "consume", h.x, h.y);
}

CASE(stream, default_stream_does_not_wait) {
  CUstream stream = h.bug ? nullptr : h.a;
  CUJIT_CALL(at, cuMemsetD32Async, h.x, 0, 1, stream);  // finds default_stream_does_not_wait
  h.launch(h.a, "count", h.x);
}

CASE(stream, chunks_overlap) {
  CUJIT_CALL(at, cuMemcpyAsync, h.x, h.pinned, bytes / 2 + (h.bug ? 1 : 0), h.a);
  CUJIT_CALL(at, cuMemcpyAsync, h.x + bytes / 2, h.pinned, bytes / 2, h.b);  // finds chunks_overlap
}

CASE(stream, graph_edge_missing) {
  h.launch(h.a, "produce", h.x);
  CUJIT_CALL(at, cuStreamBeginCapture, h.a, CU_STREAM_CAPTURE_MODE_RELAXED);
  CUevent event = CUJIT_GET(at, cuEventCreate, 0);
  CUJIT_CALL(at, cuEventRecord, event, h.a);
  CUJIT_CALL(at, cuMemsetD8Async, h.x, 1, bytes, h.a);
  if (!h.bug) CUJIT_CALL(at, cuEventRecord, event, h.a);
  CUJIT_CALL(at, cuStreamWaitEvent, h.b, event, 0);
  CUJIT_CALL(at, cuMemcpyAsync, h.y, h.x, bytes, h.b);
  CUJIT_CALL(at, cuEventRecord, event, h.b);
  CUJIT_CALL(at, cuStreamWaitEvent, h.a, event, 0);
  CUgraph graph = nullptr;
  CUJIT_CALL(at, cuStreamEndCapture, h.a, &graph);
  CUgraphExec exec = CUJIT_GET(at, cuGraphInstantiateWithFlags, graph, 0);
  CUJIT_CALL(at, cuGraphLaunch, exec, h.a);  // finds graph_edge_missing
  CUJIT_CALL(at, cuGraphExecDestroy, exec);
  CUJIT_CALL(at, cuGraphDestroy, graph);
  CUJIT_CALL(at, cuEventDestroy, event);
}

CASE(stream, staging_freed_under_a_copy) {
  void* staging = CUJIT_GET(at, cuMemHostAlloc, bytes, 0);
  CUJIT_CALL(at, cuMemcpyAsync, address(staging), h.x, bytes, h.a);
  if (!h.bug) CUJIT_CALL(at, cuStreamSynchronize, h.a);
  CUJIT_CALL(at, cuMemFreeHost, staging);  // finds staging_freed_under_a_copy
}

CASE(leak, buffer_grown_in_a_loop) {
  CUdeviceptr data = 0;
  for (std::size_t size = bytes; size <= 4 * bytes; size *= 2) {
    if (!h.bug && data != 0) CUJIT_CALL(at, cuMemFree, data);
    data = CUJIT_GET(at, cuMemAlloc, size);  // finds buffer_grown_in_a_loop
  }
  CUJIT_CALL(at, cuMemFree, data);
}

CASE(leak, pinned_buffer_kept) {
  void* staging = CUJIT_GET(at, cuMemHostAlloc, bytes, 0);  // finds pinned_buffer_kept
  if (!h.bug) CUJIT_CALL(at, cuMemFreeHost, staging);
}

CASE(leak, stream_kept) {
  CUstream stream = CUJIT_GET(at, cuStreamCreateWithPriority, 0, 0);  // finds stream_kept
  if (!h.bug) CUJIT_CALL(at, cuStreamDestroy, stream);
}

CASE(leak, event_for_each_step) {
  for (int step = 0; step < 3; ++step) {
    CUevent event = CUJIT_GET(at, cuEventCreate, 0);  // finds event_for_each_step
    CUJIT_CALL(at, cuEventRecord, event, h.a);
    if (!h.bug) CUJIT_CALL(at, cuEventDestroy, event);
  }
}

CASE(leak, heap_node_kept) {
  h.launch(h.a, "make_node", h.x, h.bug ? 0 : 1, 1);  // finds heap_node_kept
}

CASE(race, dependent_reads_before_its_wait) {
  h.launch(h.a, "primary<true>", h.x);
  h.launch_dependent(h.bug ? "wait_after_reading" : "wait_first");
}

CASE(race, dependent_waits_in_one_warp) {
  h.launch(h.a, "primary<true>", h.x);
  h.launch_dependent(h.bug ? "wait_in_one_warp<true>" : "wait_in_one_warp<false>");
}

CASE(race, dependent_let_go_early) {
  h.launch(h.a, h.bug ? "primary<true>" : "primary<false>", h.x);
  h.launch_dependent("wait_after_reading");
}

CASE(race, dependent_never_waits) {
  h.launch(h.a, "produce", h.x);
  h.launch_dependent(h.bug ? "consume" : "wait_first");
}

/// An array of n ints, with a texture and a surface over it.
struct Image {
  Image() {
    const CUDA_ARRAY3D_DESCRIPTOR shape{n, 0, 0, CU_AD_FORMAT_SIGNED_INT32,
                                        1, CUDA_ARRAY3D_SURFACE_LDST};
    CUDA_RESOURCE_DESC resource{};
    resource.res.array.hArray = array = CUJIT_GET(at, cuArray3DCreate, &shape);
    const CUDA_TEXTURE_DESC sampling{};
    texture = CUJIT_GET(at, cuTexObjectCreate, &resource, &sampling, nullptr);
    surface = CUJIT_GET(at, cuSurfObjectCreate, &resource);
  }

  void fill(const Host& h, CUstream stream, std::size_t count) const {
    CUJIT_RAW_SINCE(3020, cuMemcpyHtoAAsync)(array, 0, h.pinned_owner.data(), count, stream, at);
  }
  void free() const { CUJIT_CALL(at, cuArrayDestroy, array); }

  CUarray array;
  CUtexObject texture;
  CUsurfObject surface;
};

CASE(uninit, array_half_filled) {
  const Image image;
  image.fill(h, h.a, h.bug ? bytes / 2 : bytes);
  h.launch(h.a, "sample", image.texture, h.y);
  image.free();
}

CASE(memory, array_freed) {
  const Image image;
  image.fill(h, h.a, bytes);
  if (h.bug) image.free();
  h.launch(h.a, "sample", image.texture, h.y);
  if (!h.bug) image.free();
}

CASE(race, texel_painted_twice) {
  const Image image;
  h.launch(h.a, "paint", image.surface, h.bug ? 2 : 1);
  image.free();
}

CASE(stream, array_in_use) {
  const Image image;
  h.launch(h.a, "paint", image.surface, 1);
  if (!h.bug) h.a_then_b();
  h.launch(h.b, "sample", image.texture, h.y);
  image.free();
}

CASE(stream, loop_not_waited_for) {
  CUgraph graph = CUJIT_GET(at, cuGraphCreate, 0);
  CUgraphNodeParams loop{};
  loop.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  loop.conditional = {0, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, cujit::Context{h.device}.native()};
  CUJIT_RAW_SINCE(12030, cuGraphConditionalHandleCreate)
  (&loop.conditional.handle, graph, loop.conditional.ctx, 1, CU_GRAPH_COND_ASSIGN_DEFAULT, at);
  CUgraphNode node = nullptr;
  CUJIT_RAW_SINCE(12030, cuGraphAddNode_v2)(&node, graph, nullptr, nullptr, 0, &loop, at);
  CUgraph body = loop.conditional.phGraph_out[0];
  CUJIT_RAW_SINCE(12030, cuStreamBeginCaptureToGraph)
  (h.a, body, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_RELAXED, at);
  h.launch(h.a, "produce", h.x);
  h.launch(h.a, "stop", loop.conditional.handle, 0, 1);
  CUJIT_CALL(at, cuStreamEndCapture, h.a, &body);
  CUgraphExec exec = CUJIT_GET(at, cuGraphInstantiateWithFlags, graph, 0);
  CUJIT_CALL(at, cuGraphLaunch, exec, h.a);
  if (!h.bug) h.a_then_b();
  CUJIT_CALL(at, cuMemsetD8Async, h.x, 0, bytes, h.b);  // finds loop_not_waited_for
  CUJIT_CALL(at, cuGraphExecDestroy, exec);
  CUJIT_CALL(at, cuGraphDestroy, graph);
}

void run_kernel_case(const cujit::Program& program, const std::string& name,
                     std::span<const std::string> how) {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  std::vector<int> values(n);
  std::iota(values.begin(), values.end(), 0);
  const cujit::DevicePtr<int> in{device, n};
  const cujit::DevicePtr<int> out{device, n};
  const cujit::DevicePtr<int> fresh{device, n};
  stream.copy(values, in);
  stream.fill(out, 0);
  cujit::CompileOptions options;
  if (how[0] != "any") options.arch = cujit::Arch::parse(how[0]);
  stream.launch(program.kernel(device, name, options),
                {.grid = 2, .block = std::stoi(how[1]), .shared_bytes = std::stoul(how[2])}, in, out, fresh, n);
  stream.synchronize();
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 4) words.insert(words.end(), {"any", "64", "256"});
  if (words.size() != 7)
    throw std::invalid_argument{"use: check_corpus FOLDER FILE NAME bug|fixed"};
  const auto program = cujit::Program::from_file(words[0] + "/" + words[1]);
  const bool bug = words[3] == "bug";
  if (const auto found = cases().find(words[2]); found != cases().end()) {
    Host host{program, bug};
    found->second(host);
    CUJIT_CALL(at, cuCtxSynchronize);
  } else {
    run_kernel_case(program, words[2] + (bug ? "<true>" : "<false>"), std::span{words}.subspan(4));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
