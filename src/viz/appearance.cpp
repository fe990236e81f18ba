#include "viz/appearance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace graphc {
namespace {

constexpr const char* font = "Helvetica";
constexpr const char* ink = "#37474f";
constexpr const char* pale_ink = "#90a4ae";
constexpr const char* gradient_ink = "#e65100";
constexpr const char* alarm = "#c62828";

struct TextLimits {
  size_t line_bytes;
  size_t total_bytes;  ///< dot refuses a string of 16 KiB.
  size_t backslashes;  ///< How many stand for one. Graphviz reads a tooltip's escapes twice.
};
constexpr TextLimits label_limits = {72, 1000, 2};
constexpr TextLimits tooltip_limits = {200, 8000, 4};

/// Graphviz would take a backslash for an escape and an ampersand for an entity.
std::string escaped_line(const std::string& line, TextLimits limits) {
  size_t most_bytes = limits.line_bytes;
  std::string shown = printable(line);
  if (shown.size() > most_bytes) {
    const auto continues_character = [&](size_t at) { return (shown[at] & 0xc0) == 0x80; };
    while (continues_character(most_bytes)) --most_bytes;
    shown = shown.substr(0, most_bytes) + "...";
  }
  std::string escaped;
  for (const char letter : shown) {
    escaped +=
        letter == '&' ? "&amp;" : std::string(letter == '\\' ? limits.backslashes : 1, letter);
  }
  return escaped;
}

std::string escaped(const Drawing::Lines& lines, TextLimits limits, std::string_view separator) {
  std::string text;
  for (const std::string& line : lines) {
    if (&line != lines.data()) text += separator;
    if (text.size() > limits.total_bytes) return text + "...";
    text += escaped_line(line, limits);
  }
  return text;
}

std::string label(const Drawing::Lines& lines) { return escaped(lines, label_limits, "\\n"); }

/// Without one, a browser would show the object's internal name.
std::string tooltip(const Drawing::Lines& lines, const Drawing::Lines& otherwise) {
  return escaped(lines.empty() ? otherwise : lines, tooltip_limits, "&#10;");
}

/// Light colours whose hues step by the golden angle, so that near numbers look least alike.
std::string group_colour(int number) {
  const double hue = std::fmod(0.58 + 0.381966 * number, 1.0);
  const double saturation = 0.26 + 0.08 * (number / 5 % 3);
  const auto channel = [&](double shift) {
    const double position = std::fmod(shift + hue * 6, 6.0);
    const double dip = std::clamp(std::min(position, 4 - position), 0.0, 1.0);
    return std::lround(250 * (1 - saturation * dip));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(5), channel(3), channel(1));
}

Appearance look_of(const Drawing::Cluster& cluster) {
  // A cluster inherits from its parent, so each one sets all of these.
  const auto look = [](const char* style, const char* border, const std::string& fill,
                       const char* text, const char* size) {
    return Appearance{{"style", style},
                      {"color", border},
                      {"fillcolor", fill},
                      {"fontcolor", text},
                      {"fontsize", size}};
  };
  using Role = Drawing::Cluster::Role;
  switch (cluster.role) {
    case Role::subgraph: return look("rounded,dashed", pale_ink, "white", pale_ink, "9");
    case Role::group: return look("rounded,filled", ink, group_colour(cluster.colour), ink, "11");
    case Role::block: return look("rounded", ink, "white", ink, "12");
    case Role::repeat: return look("rounded,filled,bold", ink, "#f6f8f9", ink, "16");
  }
  return {};
}

Appearance look_of(const Drawing::Node& node) {
  using Role = Drawing::Node::Role;
  switch (node.role) {
    case Role::boundary: return {{"shape", "ellipse"}, {"fillcolor", ink}, {"fontcolor", "white"}};
    case Role::parameter: return {{"shape", "note"}, {"color", pale_ink}, {"fontsize", "9"}};
    case Role::tag:
      return {{"shape", "plaintext"}, {"style", ""}, {"fontcolor", ink}, {"fontsize", "9"}};
    case Role::group: return {{"fillcolor", group_colour(node.colour)}};
    case Role::primitive: return {{"fontsize", "10"}};
    case Role::library: return {{"style", "filled"}, {"fillcolor", "#e3e7ea"}};
    case Role::unfused: return {{"style", "filled,bold"}, {"color", alarm}, {"fontcolor", alarm}};
    case Role::control: return {{"shape", "hexagon"}, {"style", "filled"}};
  }
  return {};
}

}  // namespace

Appearance graph_appearance(const Drawing& drawing) {
  Appearance appearance = {{"fontname", font},  {"labeljust", "l"}, {"nodesep", "0.3"},
                           {"ranksep", "0.18"}, {"pad", "0.15"},    {"linelength", "0"},
                           {"newrank", "true"}};
  // Perfecting the layout of a large graph takes minutes.
  constexpr size_t many_nodes = 500;
  if (drawing.nodes.size() > many_nodes) {
    appearance.insert(appearance.end(), {{"nslimit", "8"}, {"mclimit", "0.5"}});
  }
  return appearance;
}

Appearance default_node_appearance() {
  return {{"shape", "box"},   {"style", "rounded,filled"}, {"fillcolor", "white"},
          {"color", ink},     {"fontcolor", "black"},      {"fontname", font},
          {"fontsize", "11"}, {"height", "0.25"},          {"margin", "0.11,0.045"}};
}

Appearance default_edge_appearance() {
  return {{"color", "#78909c"},
          {"fontcolor", "#546e7a"},
          {"fontname", font},
          {"fontsize", "8"},
          {"arrowsize", "0.6"}};
}

Appearance appearance_of(const Drawing::Cluster& cluster) {
  Appearance appearance = look_of(cluster);
  appearance.emplace_back("label", label(cluster.label));
  appearance.emplace_back("tooltip", tooltip(cluster.tooltip, cluster.label));
  return appearance;
}

Appearance appearance_of(const Drawing::Node& node) {
  Appearance appearance = look_of(node);
  appearance.emplace_back("label", label(node.label));
  appearance.emplace_back("tooltip", tooltip(node.tooltip, node.label));
  return appearance;
}

Appearance appearance_of(const Drawing::Edge& edge) {
  Appearance appearance = {{"label", label({" " + edge.label})}};
  if (edge.role == Drawing::Edge::Role::gradient) {
    // The weight keeps the backward pass in a straight line.
    appearance.insert(appearance.end(),
                      {{"color", gradient_ink}, {"penwidth", "2"}, {"weight", "4"}});
  } else if (edge.role == Drawing::Edge::Role::saved) {
    appearance.insert(appearance.end(), {{"style", "dotted"}, {"fontcolor", pale_ink}});
  }
  if (edge.feeds_back) appearance.insert(appearance.end(), {{"style", "dashed"}, {"dir", "back"}});
  return appearance;
}

}  // namespace graphc
