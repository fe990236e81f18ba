#include "driver/picture.h"

#include <cctype>
#include <filesystem>

#include "support/file.h"
#include "viz/draw_plan.h"
#include "viz/graphviz.h"

namespace graphc {

namespace fs = std::filesystem;

void save_picture(const Drawing& drawing, const std::string& path) {
  std::string ending = fs::path(path).extension();
  for (char& letter : ending) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  const bool rendered = ending == ".svg" || ending == ".png" || ending == ".pdf";
  write_file_atomically(path, rendered ? render(drawing, ending.substr(1)) : to_dot(drawing));
}

void save_debug_picture(const Plan& plan, const std::string& path) {
  std::error_code ignored;  // The write reports any trouble.
  fs::path file = path;
  if (!file.has_filename() || fs::is_directory(file, ignored)) file /= "plan.dot";
  fs::create_directories(file.parent_path(), ignored);
  save_picture(draw_plan(plan, {.detail = true}), file);
}

}  // namespace graphc
