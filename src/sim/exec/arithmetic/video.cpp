// The video instructions: arithmetic on the bytes or halves of a word, or on all of it.

#include <algorithm>
#include <array>

#include "sim/exec/arithmetic/families.hpp"
#include "sim/ir/video.hpp"

namespace cujit::sim::arithmetic {
namespace {

using ir::Video;

S64 apply(const Video& video, S64 a, S64 b) {
  const S64 shift = video.wraps ? b & 31 : std::min<S64>(b, 32);
  switch (video.kind) {
    case ir::VideoKind::eq: return a == b;
    case ir::VideoKind::ne: return a != b;
    case ir::VideoKind::lt: return a < b;
    case ir::VideoKind::le: return a <= b;
    case ir::VideoKind::gt: return a > b;
    case ir::VideoKind::ge: return a >= b;
    case ir::VideoKind::add: return a + b;
    case ir::VideoKind::sub: return a - b;
    case ir::VideoKind::average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case ir::VideoKind::distance: return std::max(a - b, b - a);
    case ir::VideoKind::min: return std::min(a, b);
    case ir::VideoKind::max: return std::max(a, b);
    case ir::VideoKind::shl: return a << shift;
    default: return a >> shift;
  }
}

U32 video_result(const Video& video, U32 a, U32 b, U32 result) {
  const unsigned bits = 32 / video.count;
  for (unsigned i = 0; i < video.count; ++i) {
    if ((video.written >> i & 1U) == 0) continue;
    const auto read = [&](unsigned source) {
      const ir::VideoPart part = video.parts[source][i];
      return field<S64>(part.position < 32 ? a : b, part.position % 32, part.bits,
                        video.signed_source[source]);
    };
    const S64 exact = apply(video, read(0), read(1));
    const auto value =
        static_cast<U32>(video.saturates ? saturate(exact, bits, video.signed_result) : exact);
    const U32 mask = low_bits<U32>(bits) << (i * bits);
    result = video.accumulates ? result + value : (result & ~mask) | (value << (i * bits) & mask);
  }
  return result;
}

void run_video(Lanes& lanes, const Instruction& instruction) {
  const auto& video = instruction.ir->detail<Video>();
  const Source<U32> a{lanes, instruction.operands[1]};
  const Source<U32> b{lanes, instruction.operands[2]};
  const Source<U32> c{lanes, instruction.operands[3]};
  write_active(lanes, instruction.operands[0],
               [&](unsigned lane) { return video_result(video, a[lane], b[lane], c[lane]); });
}

}  // namespace

void register_video(HandlerTable& table) { table.add(Opcode::video, run_video); }

}  // namespace cujit::sim::arithmetic
