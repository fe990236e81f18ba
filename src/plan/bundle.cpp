#include "plan/bundle.h"

#include <filesystem>
#include <map>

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
  return relative_path == plan_file ||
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

}  // namespace

bool is_bundle(const std::string& path) { return holds_own_plan(folder_of(path)); }

Plan read_bundle(const std::string& path, Checksums checksums) {
  const fs::path folder = folder_of(path);
  if (std::error_code ignored; !fs::is_regular_file(folder / plan_file, ignored)) {
    throw InputError(
        "{}: it is not a bundle: it has no {}. `graphc compile MODEL -o BUNDLE` "
        "writes one",
        printable(path), plan_file);
  }
  const std::string text = read_file(folder / plan_file);
  Plan plan;
  std::map<std::string, std::string> expected;
  try {
    const JsonTape document = parse_json(text);
    const JsonValue root(document, 0);
    plan = read_plan_fields(root);
    if (plan.architectures.empty()) throw InputError("it has no architecture");
    for (const JsonValue file : root["files"]) {
      expected[std::string(file["path"].text())] = file["checksum"].text();
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable((folder / plan_file).string()), error.what());
  }
  for_each_kernel_file(plan, [&](const std::string& name, std::string& bytes) {
    bytes = read_file(folder / name);
    if (checksums == Checksums::verify && digest_of(bytes).hex() != expected[name]) {
      throw InputError(
          "{}: it is damaged: its checksum is not the one in {}. Compile the bundle "
          "again",
          printable((folder / name).string()), plan_file);
    }
  });
  return plan;
}

void write_bundle(const Plan& plan, const std::string& folder) {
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
    json.key("files").rows(contents.files, [&](const FolderContents::File& file) {
      json.field("path", file.path);
      json.field("checksum", digest_of(file.bytes).hex());
    });
  });
  contents.files.push_back({plan_file, text});
  replace_own_files(folder, contents);
}

}  // namespace graphc
