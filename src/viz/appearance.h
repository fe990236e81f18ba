#pragma once

#include <string>
#include <utility>
#include <vector>

#include "viz/drawing.h"

// How each part of a drawing looks, as Graphviz attributes with their texts escaped.
namespace graphc {

using Appearance = std::vector<std::pair<std::string, std::string>>;

Appearance graph_appearance(const Drawing& drawing);
Appearance default_node_appearance();
Appearance default_edge_appearance();

Appearance appearance_of(const Drawing::Cluster& cluster);
Appearance appearance_of(const Drawing::Node& node);
Appearance appearance_of(const Drawing::Edge& edge);

}  // namespace graphc
