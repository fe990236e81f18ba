#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "plan/plan.h"

namespace graphc {

/// Whether `path` is a bundle's folder or its plan.json, rather than a program.
bool is_bundle(const std::string& path);

enum class Checksums : uint8_t { verify, ignore };

struct Bundle {
  Plan plan;
  /// False for a plan from before plans had one. Some damage to it shows only when it runs.
  bool has_checksum = false;
  std::string weights_path;  ///< A .pdiparams file under another name; empty if there is none.
  std::optional<Digest> weights_checksum;
};

/// Throws InputError for a bundle that is damaged, incomplete or of a newer format.
/// `check` may refuse the plan by throwing it too.
Bundle open_bundle(const std::string& path, Checksums checksums = Checksums::verify,
                   void (*check)(const Plan&) = nullptr);
/// Its plan alone.
Plan read_bundle(const std::string& path, Checksums checksums = Checksums::verify,
                 void (*check)(const Plan&) = nullptr);

/// Throws InputError, for a fault of graphc's that a plan with no checksum has run into.
[[noreturn]] void blame_unchecked_bundle(const std::exception& fault);

/// Writes plan.json and kernels/ into `folder`, in place of a bundle that is there. Other files
/// stay, and a plan.json is never there without its kernels. `weights` are the bytes of a
/// .pdiparams file. Throws MachineError.
void write_bundle(const Plan& plan, const std::string& folder,
                  std::optional<std::string_view> weights = std::nullopt);

}  // namespace graphc
