// The video instructions: arithmetic on the bytes or halves of a word, or on all of it.

#include "sim/ir/video.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

/// An operand, without the `.b3210` or `.h1` that follows it.
struct Selected {
  ptx::Operand operand;
  unsigned bits = 0;
  std::string_view digits = {};  ///< The highest element's first; empty if there is no selector.
};

Selected split_selector(Decoder& decoder, std::size_t index, unsigned count) {
  Selected selected{decoder.operand(index)};
  const std::string_view name = selected.operand.name;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || name.size() < dot + 3) return selected;
  selected.operand.name = name.substr(0, dot);
  selected.bits = name[dot + 1] == 'b' ? 8 : 16;
  selected.digits = name.substr(dot + 2);

  const unsigned choices = (index > 0 && count > 1 ? 64 : 32) / selected.bits;
  const bool valid = (name[dot + 1] == 'b' || name[dot + 1] == 'h') &&
                     (count == 1 || selected.bits * count == 32) &&
                     (index == 0 || selected.digits.size() == count) &&
                     selected.digits.find_first_not_of(std::string_view{"01234567", choices}) ==
                         std::string_view::npos;
  if (!valid) decoder.malformed("the selector does not suit this instruction");
  return selected;
}

Value read_source(Decoder& decoder, Video& video, unsigned source) {
  const Selected selected = split_selector(decoder, source + 1, video.count);
  for (unsigned i = 0; i < video.count; ++i) {
    VideoPart& part = video.parts[source][i];
    part = {32 * source + i * 32 / video.count, 32 / video.count};
    if (selected.digits.empty()) continue;
    const auto digit = static_cast<unsigned>(selected.digits[video.count - 1 - i] - '0');
    part = {(video.count == 1 ? 32 * source : 0) + digit * selected.bits, selected.bits};
  }
  return decoder.function().source(selected.operand, Type::b32);
}

template <VideoKind kind>
void decode_video(Decoder& decoder) {
  const auto accept_sign = [&] { return is_signed(decoder.type_among({Type::u32, Type::s32})); };
  const char last = decoder.opcode().back();
  Video video{.kind = kind, .count = last == '4' ? 4U : last == '2' ? 2U : 1U};
  if (kind == VideoKind::eq) {
    video.kind =
        static_cast<VideoKind>(decoder.require_one_of({"eq", "ne", "lt", "le", "gt", "ge"}));
  } else {
    video.signed_result = accept_sign();
  }
  video.signed_source = {accept_sign(), accept_sign()};
  if (kind == VideoKind::shl || kind == VideoKind::shr) {
    if (video.signed_source[1]) decoder.reject(Type::s32);
    video.wraps = decoder.require_one_of({"clamp", "wrap"}) == 1;
  }
  video.accumulates = decoder.accept("add");

  // The scalar forms' .sat, .min, .max and merges are left out: GPUs do not compute what the ISA
  // says for them.
  const bool is_scalar = video.count == 1;
  video.saturates = !is_scalar && decoder.accept("sat");
  const Selected result = split_selector(decoder, 0, video.count);
  if (is_scalar && !video.accumulates && decoder.operand_count() == 4) {
    decoder.unsupported("with a merge, .min or .max");
  }
  if (!result.digits.empty()) video.written = 0;
  for (const char digit : result.digits) video.written |= 1U << (digit - '0');

  const Value a = read_source(decoder, video, 0);
  const Value b = read_source(decoder, video, 1);
  const Value c = is_scalar && !video.accumulates ? a : decoder.source(3, Type::b32);
  const Value d = decoder.function().destination(result.operand, Type::b32);
  decoder.emit({Opcode::video}, {d}, {a, b, c}).keep(video);
}

}  // namespace

void register_video(OpcodeTable& table) {
  table.add({"vadd", "vadd2", "vadd4"}, decode_video<VideoKind::add>);
  table.add({"vsub", "vsub2", "vsub4"}, decode_video<VideoKind::sub>);
  table.add({"vavrg2", "vavrg4"}, decode_video<VideoKind::average>);
  table.add({"vabsdiff", "vabsdiff2", "vabsdiff4"}, decode_video<VideoKind::distance>);
  table.add({"vmin", "vmin2", "vmin4"}, decode_video<VideoKind::min>);
  table.add({"vmax", "vmax2", "vmax4"}, decode_video<VideoKind::max>);
  table.add({"vset", "vset2", "vset4"}, decode_video<VideoKind::eq>);
  table.add("vshl", decode_video<VideoKind::shl>);
  table.add("vshr", decode_video<VideoKind::shr>);
}

}  // namespace cujit::sim::ir
