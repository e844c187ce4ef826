#include "compile/binary_data.hpp"

#include <fmt/format.h>

#include "compile/digest.hpp"

namespace cujit {

// In the types' own namespace, where `Writer` and `Reader` look for them.
void fields(detail::MaybeConst<TypeInfo> auto& type, auto& visit) {
  visit(type.kind, type.size, type.alignment);
}

void fields(detail::MaybeConst<Parameter> auto& parameter, auto& visit) {
  visit(parameter.type_name, parameter.type, parameter.pointee, parameter.pointee_is_const);
}

void fields(detail::MaybeConst<KernelInfo> auto& kernel, auto& visit) {
  visit(kernel.name, kernel.lowered_name, kernel.parameters);
}

namespace detail {

void fields(MaybeConst<SymbolName> auto& name, auto& visit) { visit(name.source, name.lowered); }

void fields(MaybeConst<BinaryData> auto& data, auto& visit) {
  visit(data.arch, data.ptx, data.cubin, data.lto_ir, data.optix_ir, data.ptx_inputs, data.log,
        data.kernels, data.names);
}

namespace {

constexpr std::string_view mark = "CUJITBIN";
constexpr std::uint64_t format_version = 1;
constexpr std::size_t header_size = mark.size() + sizeof format_version + sizeof(Digest);

}  // namespace

Binary make_binary(BinaryData data) {
  data.id = digest_of(data).hex();
  return {std::make_shared<const BinaryData>(std::move(data)), false};
}

std::string serialise(const BinaryData& data) {
  Writer body;
  body(data);
  return std::string{mark} + Writer{}(format_version, digest_of_bytes(body.bytes)).bytes +
         body.bytes;
}

bool is_saved_binary(std::string_view bytes) { return bytes.starts_with(mark); }

std::shared_ptr<const BinaryData> deserialise(std::string_view bytes, std::string& why_not) {
  if (!is_saved_binary(bytes)) {
    why_not = "it is not a binary that cujit saved";
    return nullptr;
  }
  why_not = "it is truncated or damaged";
  if (bytes.size() < header_size) return nullptr;

  std::uint64_t version = 0;
  Digest checksum;
  Reader{bytes.substr(mark.size())}(version, checksum);
  if (version != format_version) {
    why_not = fmt::format("it has format {}, and this cujit reads format {}; compile it again",
                          version, format_version);
    return nullptr;
  }
  const std::string_view body = bytes.substr(header_size);
  auto data = std::make_shared<BinaryData>();
  if (digest_of_bytes(body) != checksum || !Reader{body}(*data).succeeded()) return nullptr;
  data->id = checksum.hex();
  return data;
}

}  // namespace detail
}  // namespace cujit
