#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../case.hpp"
#include "gpu.hpp"

namespace cujit::differential {
namespace {

using Triple = std::array<unsigned, 3>;

Words run_in_clusters(Gpu& gpu, CUfunction kernel, Triple grid, Triple cluster, unsigned threads) {
  must(gpu.try_launch(kernel, {grid, threads, cluster}, {&gpu.out}));
  Words words;
  gpu.download(gpu.out, std::size_t{64} * threads * grid[0] * grid[1] * grid[2], words);
  return words;
}

Words cluster_attributes(CUfunction kernel) {
  Words words;
  for (int which = CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET;
       which <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE; ++which) {
    int value = -1;
    MUST(cuFuncGetAttribute, &value, static_cast<CUfunction_attribute>(which), kernel);
    words.push_back(static_cast<unsigned>(value));
  }
  return words;
}

/// How many clusters fit depends on which multiprocessors a card has, so only whether any do.
Words occupancy(CUfunction kernel, Triple cluster) {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attribute.value.clusterDim = {cluster[0], cluster[1], cluster[2]};
  const CUlaunchConfig config{48, 4, 1,       128,        1,
                              1,  0, nullptr, &attribute, cluster[0] != 0 ? 1U : 0U};
  int size = 0;
  int count = 0;
  Words words{ATTEMPT(cuOccupancyMaxPotentialClusterSize, &size, kernel, &config),
              ATTEMPT(cuOccupancyMaxActiveClusters, &count, kernel, &config)};
  words.insert(words.end(), {static_cast<unsigned>(size), count > 0 ? 1U : 0U});
  return words;
}

Words set_attributes(Gpu& gpu) {
  CUfunction kernel = gpu.kernel("cluster.cu", "settable");
  Words words;
  const auto set = [&](CUfunction function, CUfunction_attribute which, int value) {
    words.push_back(ATTEMPT(cuFuncSetAttribute, function, which, value));
  };
  const auto launch = [&](Triple cluster) {
    words.push_back(gpu.try_launch(kernel, {{12, 2, 1}, 1, cluster}, {&gpu.out}));
    gpu.download(gpu.out + 8, 8, words);
  };
  set(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2);
  launch({});
  set(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 2);
  set(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1);
  for (const Triple cluster : {Triple{}, {2, 2, 1}, {4, 1, 1}}) launch(cluster);
  set(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, -1);
  set(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, 1);
  set(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 7);
  set(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 2);
  set(gpu.kernel("cluster.cu", "required"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4);
  set(gpu.kernel("cluster.cu", "required"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2);
  for (const std::uint64_t word : cluster_attributes(kernel)) words.push_back(word);
  return words;
}

Words graph_node(Gpu& gpu, const std::string& name) {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  void* arguments[]{&gpu.out};
  CUDA_KERNEL_NODE_PARAMS parameters{};
  parameters.func = gpu.kernel("cluster.cu", name);
  parameters.gridDimX = parameters.gridDimY = 4;
  parameters.gridDimZ = parameters.blockDimX = parameters.blockDimY = parameters.blockDimZ = 1;
  parameters.kernelParams = arguments;
  MUST(cuGraphCreate, &graph, 0);
  MUST(cuGraphAddKernelNode, &node, graph, nullptr, 0, &parameters);
  Words words;
  CUlaunchAttributeValue value{};
  const auto get = [&] {
    words.push_back(ATTEMPT(cuGraphKernelNodeGetAttribute, node,
                            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value));
    words.push_back(100 * value.clusterDim.x + 10 * value.clusterDim.y + value.clusterDim.z);
  };
  get();
  for (const unsigned width : {3U, 2U}) {
    value.clusterDim = {width, 2, 1};
    words.push_back(ATTEMPT(cuGraphKernelNodeSetAttribute, node,
                            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value));
  }
  words.push_back(ATTEMPT(cuGraphKernelNodeSetParams, node, &parameters));
  get();
  CUgraphExec ready = nullptr;
  MUST(cuGraphInstantiateWithFlags, &ready, graph, 0);
  MUST(cuGraphLaunch, ready, nullptr);
  gpu.download(gpu.out + 64 * 5, 16, words);
  parameters.gridDimX = 3;
  words.push_back(ATTEMPT(cuGraphExecKernelNodeSetParams, ready, node, &parameters));
  parameters.gridDimX = 8;
  words.push_back(ATTEMPT(cuGraphExecKernelNodeSetParams, ready, node, &parameters));
  MUST(cuGraphLaunch, ready, nullptr);
  gpu.download(gpu.out + 64 * 9, 16, words);
  MUST(cuGraphExecDestroy, ready);
  MUST(cuGraphDestroy, graph);
  return words;
}

/// Random words, small ones, and floats of each width at and around zero, infinity and NaN.
Bytes reduction_operands() {
  Bytes bytes = random_bytes(32768, 1);
  const Bytes choices = random_bytes(bytes.size(), 2);
  constexpr std::uint16_t edges[]{0,      0,      0x8000, 1,      0x8001, 0x7c00, 0xfc00, 0x7f80,
                                  0xff80, 0x7ff0, 0xfff0, 0x7fff, 0x7e01, 0x80,   0x3c00, 0xbc00};
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    if (i % 2048 < 512) continue;
    const std::uint16_t edge = i % 2048 < 768 && i % 4 != 0 ? 0 : edges[choices[i] % 16];
    bytes[i] = static_cast<std::uint8_t>(edge);
    bytes[i + 1] = static_cast<std::uint8_t>(edge >> 8U);
  }
  return bytes;
}

}  // namespace

void add_cluster_scenarios(Scenarios& scenarios) {
  for (const std::string name :
       {"registers", "required", "single", "must_be_set", "at_most_four", "large"}) {
    const auto kernel = [name](Gpu& gpu) {
      CUfunction function = gpu.kernel("cluster.cu", name);
      if (name == "large")
        MUST(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
      return function;
    };
    scenarios.emplace_back(name + "/attributes",
                           [=](Gpu& gpu) { return cluster_attributes(kernel(gpu)); });
    for (const Triple cluster : {Triple{},
                                 {1, 1, 1},
                                 {2, 2, 1},
                                 {3, 1, 1},
                                 {2, 2, 2},
                                 {5, 1, 1},
                                 {4, 4, 1},
                                 {4, 4, 2},
                                 {2, 0, 1}}) {
      const std::string both = fmt::format("{}/{}", name, fmt::join(cluster, "x"));
      scenarios.emplace_back(both, [=](Gpu& gpu) {
        return run_in_clusters(gpu, kernel(gpu), {12, 4, 2}, cluster, 2);
      });
      scenarios.emplace_back(both + "/occupancy",
                             [=](Gpu& gpu) { return occupancy(kernel(gpu), cluster); });
    }
  }
  scenarios.emplace_back("required/uneven_grid", [](Gpu& gpu) {
    return run_in_clusters(gpu, gpu.kernel("cluster.cu", "required"), {3, 2, 1}, {}, 1);
  });
  scenarios.emplace_back("set_attributes", set_attributes);
  for (const std::string name : {"registers", "required", "must_be_set"}) {
    scenarios.emplace_back(name + "/graph", [=](Gpu& gpu) { return graph_node(gpu, name); });
  }
  for (const std::string name :
       {"addresses", "handed_over", "loads_and_stores", "atomics", "split_barrier", "early_exit",
        "remote_arrivals", "asynchronous_stores"}) {
    for (const Triple cluster : {Triple{2, 1, 1}, {2, 2, 1}, {4, 1, 2}}) {
      scenarios.emplace_back(fmt::format("{}/{}", name, fmt::join(cluster, "x")), [=](Gpu& gpu) {
        return run_in_clusters(gpu, gpu.kernel("cluster.cu", name), {4, 2, 2}, cluster, 64);
      });
    }
  }
  scenarios.emplace_back("reserved_ranks", [](Gpu& gpu) {
    return run_in_clusters(gpu, gpu.kernel("cluster.cu", "reserved_ranks"), {2, 1, 1}, {2, 1, 1},
                           1);
  });
}

void add_stray_scenarios(Scenarios& scenarios) {
  for (const std::string& name :
       expand_braces("stray_{load,store,atomic,arrival,tile,copy,rank}")) {
    scenarios.emplace_back(name, [=](Gpu& gpu) {
      return run_in_clusters(gpu, gpu.kernel("cluster.cu", name), {2, 1, 1}, {2, 1, 1}, 32);
    });
  }
}

void add_bulk_scenarios(Scenarios& scenarios) {
  for (const char* pattern :
       {"{round_trip,multicast,to_neighbour,small_copies}", "shared_{and,or,xor}_b32",
        "{shared,global}_add_{u32,s32,u64}", "{shared,global}_{min,max}_{u32,s32}",
        "{shared,global}_{inc,dec}_u32", "global_{and,or,xor}_{b32,b64}",
        "global_{min,max}_{u64,s64,f16,bf16}", "global_add_{f16,bf16,f32,f64}"}) {
    for (const std::string& name : expand_braces(pattern)) {
      scenarios.emplace_back(name, [=](Gpu& gpu) {
        gpu.upload(gpu.in, reduction_operands());
        must(gpu.try_launch(gpu.kernel("bulk.cu", name), {.grid = {8, 1, 1}, .cluster = {4, 1, 1}},
                            {&gpu.in, &gpu.out}));
        Words words;
        gpu.download(gpu.out, std::size_t{8} * 2048, words);
        return words;
      });
    }
  }
}

}  // namespace cujit::differential
