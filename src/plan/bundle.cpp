#include "plan/bundle.h"

#include <filesystem>
#include <map>

#include "plan/cross_check.h"
#include "plan/plan_json.h"
#include "plan/validate_plan.h"
#include "support/error.h"
#include "support/file.h"
#include "support/output_folder.h"
#include "support/text.h"

namespace graphc {
namespace {

namespace fs = std::filesystem;

constexpr const char* plan_file = "plan.json";
constexpr const char* kernel_folder = "kernels";
// Under this name, it is taken neither for the user's own file nor for a program's weights.
constexpr const char* weights_file = "graphc.weights";

/// Calls `visit` with the relative path and the contents of each kernel file.
template <typename SomePlan, typename Visit>
void for_each_kernel_file(SomePlan& plan, const Visit& visit) {
  for (auto& group : plan.groups) {
    for (size_t arch = 0; arch < plan.architectures.size(); ++arch) {
      const std::string stem =
          fmt::format("{}/{}.{}", kernel_folder, group.key.digest.hex(), plan.architectures[arch]);
      auto& kernel = group.kernels.at(arch);
      visit(stem + ".cu", kernel.source);
      visit(stem + ".ptx", kernel.ptx);
      visit(stem + ".cubin", kernel.cubin);
    }
  }
}

bool is_bundle_file(const std::string& relative_path) {
  const std::vector<std::string> parts = split(relative_path, "/.");
  return relative_path == plan_file || relative_path == weights_file ||
         (parts.size() == 4 && parts[0] == kernel_folder && Digest::from_hex(parts[1]) &&
          is_architecture_name(parts[2]) &&
          (parts[3] == "cu" || parts[3] == "ptx" || parts[3] == "cubin"));
}

/// Whether the folder's plan.json is, or was before some damage, one that graphc wrote.
bool holds_own_plan(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_regular_file(folder / plan_file, ignored)) return false;
  for (const auto& entry : fs::directory_iterator(folder / kernel_folder, ignored)) {
    if (is_bundle_file(entry.path().lexically_relative(folder))) return true;
  }
  return read_file(folder / plan_file).find(plan_format_name) != std::string::npos;
}

fs::path folder_of(const fs::path& path) {
  std::error_code ignored;
  const bool names_plan = path.filename() == plan_file && !fs::is_directory(path, ignored);
  return names_plan ? path.parent_path() : path;
}

/// The checksum covers the text before its own field.
Digest checksum_before(std::string_view text, size_t end) { return digest_of(text.substr(0, end)); }

Digest checksum_of(const Plan& plan) {
  const std::string text = plan_to_json(plan);
  return checksum_before(text, text.rfind("\n}"));
}

/// A plan that was only laid out anew, or given fields of someone else's, is not damaged.
void check_checksum(std::string_view text, const Plan& plan, std::string_view expected) {
  if (checksum_before(text, text.find(",\n  \"checksum\": ")).hex() == expected ||
      checksum_of(plan).hex() == expected) {
    return;
  }
  throw InputError("it is damaged: it does not match its own checksum. Compile the bundle again");
}

}  // namespace

bool is_bundle(const std::string& path) { return holds_own_plan(folder_of(path)); }

Bundle open_bundle(const std::string& path, Checksums checksums, void (*check)(const Plan&)) {
  const fs::path folder = folder_of(path);
  if (std::error_code ignored; !fs::is_regular_file(folder / plan_file, ignored)) {
    throw InputError(
        "{}: it is not a bundle: it has no {}. `graphc compile MODEL -o BUNDLE` "
        "writes one",
        printable(path), plan_file);
  }
  const std::string text = read_file(folder / plan_file);
  Bundle bundle;
  Plan& plan = bundle.plan;
  std::map<std::string, std::string> expected;
  const auto in_plan_file = [&](const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      throw InputError("{}: {}", printable((folder / plan_file).string()), error.what());
    }
  };
  in_plan_file([&] {
    const JsonTape document = parse_json(text);
    const JsonValue root(document, 0);
    plan = read_plan_fields(root);
    if (check != nullptr) check(plan);
    if (plan.architectures.empty()) throw InputError("it has no architecture");
    for (const JsonValue file : root["files"]) {
      expected[std::string(file["path"].text())] = file["checksum"].text();
    }
    const std::optional<JsonValue> checksum = root.find("checksum");
    bundle.has_checksum = checksum.has_value();
    if (checksum && checksums == Checksums::verify) check_checksum(text, plan, checksum->text());
    if (const auto weights = root.find("weights")) {
      bundle.weights_path = folder / weights_file;
      bundle.weights_checksum = Digest::from_hex((*weights)["checksum"].text());
      if (!bundle.weights_checksum) throw InputError("the checksum of its weights is damaged");
    }
  });
  for_each_kernel_file(plan, [&](const std::string& name, std::string& bytes) {
    bytes = read_file(folder / name);
    if (checksums == Checksums::verify && digest_of(bytes).hex() != expected[name]) {
      throw InputError(
          "{}: it is damaged: its checksum is not the one in {}. Compile the bundle "
          "again",
          printable((folder / name).string()), plan_file);
    }
  });
  if (!bundle.has_checksum && checksums == Checksums::verify) {
    in_plan_file([&] { cross_check_plan(plan); });
  }
  return bundle;
}

Plan read_bundle(const std::string& path, Checksums checksums, void (*check)(const Plan&)) {
  return open_bundle(path, checksums, check).plan;
}

void blame_unchecked_bundle(const std::exception& fault) {
  throw InputError("the bundle has no checksum, and seems damaged. Compile it again. The sign: {}",
                   fault.what());
}

void write_bundle(const Plan& plan, const std::string& folder,
                  std::optional<std::string_view> weights) {
  const fs::path plan_path = fs::path(folder) / plan_file;
  if (std::error_code ignored; fs::exists(plan_path, ignored) && !holds_own_plan(folder)) {
    throw MachineError("{}: it is not a bundle's, so it is not replaced. Choose another folder",
                       printable(plan_path.string()));
  }
  FolderContents contents{.subfolders = {kernel_folder}, .is_own_file = is_bundle_file};
  for_each_kernel_file(plan, [&](const std::string& name, const std::string& bytes) {
    contents.files.push_back({name, bytes});
  });
  const std::string text = write_json([&](JsonWriter& json) {
    write_plan_fields(json, plan);
    json.field("checksum", digest_of(json.text()).hex());
    if (weights) {
      json.key("weights").object([&] {
        json.field("path", weights_file);
        json.field("checksum", digest_of(*weights).hex());
      });
    }
    json.key("files").rows(contents.files, [&](const FolderContents::File& file) {
      json.field("path", file.path);
      json.field("checksum", digest_of(file.bytes).hex());
    });
  });
  if (weights) contents.files.push_back({weights_file, *weights});
  contents.files.push_back({plan_file, text});
  replace_own_files(folder, contents);
}

}  // namespace graphc
