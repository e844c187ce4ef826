#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/binary_data.hpp"
#include "compile/digest.hpp"
#include "link/link_job.hpp"

namespace cujit::detail {

/// What was given to a `Linker`: a Binary, or else a bare image.
struct LinkInput {
  /// Both throw ArgumentError for what cannot be linked.
  static LinkInput from_binary(const Binary& binary, std::string name, SourceLocation at);
  static LinkInput from_bytes(std::string_view bytes, std::string name, SourceLocation at);

  /// The form to give nvJitLink, for this architecture.
  std::vector<LinkImage> images(Arch target) const;

  /// All of its code as PTX texts; none if it has no PTX.
  std::vector<std::string> ptx() const;

  bool is_lto_ir() const;

  std::string name{};
  std::shared_ptr<const BinaryData> binary{};
  ImageKind kind = ImageKind::ptx;  ///< With `bytes`, the bare image.
  std::string bytes{};
  std::optional<Arch> arch{};
  Digest digest{};  ///< Of all the above.
};

}  // namespace cujit::detail
