#include "sim/check/trial/arena.hpp"

#include <mutex>

namespace cujit::sim::check {
namespace {

struct SpareChunks {
  std::mutex mutex;
  std::vector<std::unique_ptr<std::byte[]>> chunks;
};

SpareChunks& spare_chunks() {
  static auto* const spare = new SpareChunks;
  return *spare;
}

}  // namespace

Arena::~Arena() {
  constexpr std::size_t most_spare_bytes = 512 << 20;
  SpareChunks& spare = spare_chunks();
  const std::lock_guard lock{spare.mutex};
  for (auto& chunk : chunks_) {
    if (spare.chunks.size() < most_spare_bytes / chunk_bytes)
      spare.chunks.push_back(std::move(chunk));
  }
}

void Arena::refill() {
  SpareChunks& spare = spare_chunks();
  std::unique_lock lock{spare.mutex};
  if (spare.chunks.empty()) {
    lock.unlock();
    chunks_.push_back(std::make_unique_for_overwrite<std::byte[]>(chunk_bytes));
  } else {
    chunks_.push_back(std::move(spare.chunks.back()));
    spare.chunks.pop_back();
  }
  left_ = chunk_bytes;
}

}  // namespace cujit::sim::check
