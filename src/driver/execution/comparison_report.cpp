#include <fmt/core.h>

#include <array>

#include "driver/execution/comparison.h"
#include "support/text.h"

namespace graphc {
namespace {

using Verdict = Comparison::Verdict;

const char* verdict_name(Verdict verdict) {
  constexpr std::array names = {"agrees", "strays", "overflows"};
  return names.at(static_cast<size_t>(verdict));
}

std::string describe_culprits(const Comparison& comparison) {
  std::string text;
  std::vector<std::string> selectors;
  for (const Comparison::Culprit& culprit : comparison.culprits) {
    text += fmt::format("The {} layer that {} is {} ({}, op #{}).\n",
                        selectors.empty() ? "first" : "next", verdict_name(culprit.verdict),
                        culprit.layer.empty() ? "unnamed" : printable(culprit.layer),
                        printable(culprit.op), culprit.number);
    selectors.push_back("--keep-float32 '" + printable(culprit.selector) + "'");
  }
  return text + fmt::format("With {}, {}.\n", join(selectors, " "),
                            comparison.is_cured ? "every output agrees"
                                                : "later layers still fail; try a wider precision");
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  std::string text = "Compared with the unfused program at its declared precision:\n";
  for (const Comparison::Output& output : comparison.outputs) {
    text += fmt::format("  {}  {}: ", printable(output.name), verdict_name(output.verdict()));
    // The error of the other elements would only reassure.
    text += output.overflows > 0 ? fmt::format("{} infinite or NaN\n", output.overflows)
                                 : fmt::format("error {:.2g} (tolerance {:g}), cosine {:.6f}\n",
                                               output.error, output.tolerance, output.cosine);
  }
  if (comparison.verdict() == Verdict::agrees) return text;
  if (comparison.blames_precision) return text + describe_culprits(comparison);
  return text +
         "--precision is not the cause. The program may magnify rounding errors, or a kernel may "
         "be wrong; graphc verify tells which.\n";
}

void write_fields(JsonWriter& json, const Comparison& comparison) {
  json.field("passed", comparison.verdict() == Verdict::agrees);
  json.key("outputs").rows(comparison.outputs, [&](const Comparison::Output& output) {
    json.field("name", output.name);
    json.field("verdict", verdict_name(output.verdict()));
    json.field("error", output.error);
    json.field("tolerance", output.tolerance);
    json.field("cosine", output.cosine);
    json.field("overflows", output.overflows);
  });
  json.key("layers").rows(comparison.culprits, [&](const Comparison::Culprit& culprit) {
    json.field("layer", culprit.layer);
    json.field("op", culprit.op);
    json.field("verdict", verdict_name(culprit.verdict));
    json.field("keep_float32", culprit.selector);
  });
  json.field("cured", comparison.is_cured);
}

}  // namespace graphc
