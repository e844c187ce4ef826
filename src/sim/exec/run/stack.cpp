#include "sim/exec/run/stack.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace cujit::sim {
namespace {

void bind(Frame& frame, const Routine& routine) {
  frame.routine = &routine;
  frame.native.compact_at = nullptr;
  const std::size_t lines = routine.register_bytes / sizeof(CacheLine) + 1;
  if (frame.storage.size() < lines) frame.storage.resize(lines);
}

}  // namespace

std::vector<std::uint32_t> calls_leading_to(const Frame& frame) {
  std::vector<std::uint32_t> locations;
  for (const Frame* inner = &frame; inner->caller != nullptr; inner = inner->caller) {
    locations.push_back(inner->call->location);
  }
  return locations;
}

Frame& Stack::reset(const Routine& routine, LaneMask lanes) {
  const ir::Function& kernel = *routine.function;
  bind(root_, routine);
  root_.lanes = lanes;
  root_.uncharged_bytes = std::int64_t{kernel.frame_bytes} - stack_charge(kernel);
  root_.top.fill(kernel.frame_bytes);
  reserve(kernel.frame_bytes);
  return root_;
}

Frame& Stack::enter(Frame& caller, const Instruction& call, const Routine& routine,
                    LaneMask lanes) {
  const ir::Function& callee = *routine.function;
  Frame* frame = caller.first_callee;
  while (frame != nullptr && (frame->call != &call || frame->routine != &routine)) {
    frame = frame->next_sibling;
  }
  if (frame == nullptr) {
    if (spare_.empty()) spare_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
    frame = spare_.back();
    spare_.pop_back();
    bind(*frame, routine);
    frame->caller = &caller;
    frame->call = &call;
    frame->depth = caller.depth + 1;
    frame->uncharged_bytes = caller.uncharged_bytes + callee.frame_bytes - stack_charge(callee);
    frame->next_sibling = std::exchange(caller.first_callee, frame);
  }
  frame->lanes |= lanes;
  const std::uint32_t slack = callee.frame_alignment - 1;
  for_each_lane(lanes, [&](unsigned lane) {
    frame->base[lane] = (caller.top[lane] + slack) & ~slack;
    frame->top[lane] = frame->base[lane] + callee.frame_bytes;
  });
  // Padding is part of the charge already.
  const unsigned lane = first_lane(lanes);
  if (frame->lanes == lanes) frame->uncharged_bytes += frame->base[lane] - caller.top[lane];
  return *frame;
}

void Stack::leave(Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes != 0 || frame.caller == nullptr) return;
  Frame** link = &frame.caller->first_callee;
  while (*link != &frame) link = &(*link)->next_sibling;
  *link = frame.next_sibling;
  spare_.push_back(&frame);
}

void Stack::grow(std::uint64_t bytes) {
  // An odd number of cache lines, so that the lanes' copies of a variable spread over the cache.
  const std::uint64_t stride = align_up(std::max(bytes, 2 * stride_), 128) + 64;
  std::unique_ptr<std::byte, Free> larger{static_cast<std::byte*>(std::calloc(warp_size, stride))};
  if (!larger) throw std::bad_alloc{};
  for (unsigned lane = 0; lane < warp_size && stride_ != 0; ++lane) {
    std::memcpy(larger.get() + lane * stride, memory(lane), stride_);
  }
  memory_ = std::move(larger);
  stride_ = stride;
}

}  // namespace cujit::sim
