#include <cujit/dlpack.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;
using Dlpack = GpuTest;

TEST_F(Dlpack, ATensorDescribesTheMemoryAndComesBackWhole) {
  const auto values = stream.upload(counting<float>(6));
  DLManagedTensor* tensor = to_dlpack(values, stream, {2, 3});
  EXPECT_EQ(tensor->dl_tensor.device.device_type, kDLCUDA);
  EXPECT_EQ(tensor->dl_tensor.dtype.code, kDLFloat);
  EXPECT_THAT(std::vector(tensor->dl_tensor.strides, tensor->dl_tensor.strides + 2),
              ElementsAre(3, 1));

  const auto [memory, shape] = from_dlpack<float>(tensor);
  EXPECT_EQ(memory.data(), values.data());
  EXPECT_THAT(shape, ElementsAre(2, 3));
  EXPECT_EQ(stream.download(memory), counting<float>(6));
}

TEST_F(Dlpack, TheConsumerIsOrderedAfterEarlierWorkAndBeforeTheFree) {
  const Stream consumer{device};
  Watched watched{device, 4};
  Gate gate{stream};
  stream.fill(watched.memory, 1);
  DLManagedTensor* tensor = to_dlpack(std::exchange(watched.memory, {}), consumer);
  EXPECT_FALSE(consumer.ready());
  gate.open();
  consumer.synchronize();

  Gate consumer_gate{consumer};
  tensor->deleter(tensor);
  EXPECT_FALSE(watched.freed());
  consumer_gate.open();
  consumer.synchronize();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Dlpack, AnUnsuitableTensorIsRefusedAndStaysTheCallers) {
  const PinnedPtr<int> pinned{device, counting(6)};
  EXPECT_ERROR(to_dlpack(pinned, stream, {4, 2}), ArgumentError, "6 elements");
  DLManagedTensor* tensor = to_dlpack(pinned, stream, {2, 3});
  DLTensor& fields = tensor->dl_tensor;
  EXPECT_EQ(fields.device.device_type, kDLCUDAHost);

  EXPECT_ERROR(from_dlpack<float>(tensor), ArgumentError, "type is int32, not float32");
  fields.strides[0] = 1;
  EXPECT_ERROR(from_dlpack<int>(tensor), ArgumentError, "contiguous");
  fields.device.device_type = kDLCPU;
  EXPECT_ERROR(from_dlpack<int>(tensor), ArgumentError, "not in CUDA memory");

  fields.device.device_type = kDLCUDAHost;
  fields.shape[0] = 1;
  fields.byte_offset = 8;
  EXPECT_THAT(stream.download(from_dlpack<int>(tensor).memory), ElementsAre(2, 3, 4));
}

}  // namespace
}  // namespace cujit::test
