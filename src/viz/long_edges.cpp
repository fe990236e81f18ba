#include "viz/long_edges.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <map>

#include "support/text.h"

namespace graphc {
namespace {

using Edge = Drawing::Edge;

constexpr int tolerated_long_edges = 12;
constexpr size_t numbers_per_line = 5;

/// About the row in which dot puts each node. Apart from nodes that read nothing, a drawing's
/// nodes come after those that they read.
std::vector<int> levels_of(const Drawing& drawing) {
  std::vector<Edge> edges = drawing.edges;
  std::erase_if(edges, [](const Edge& edge) { return edge.feeds_back; });
  std::sort(edges.begin(), edges.end(), [](const Edge& a, const Edge& b) { return a.to < b.to; });
  std::vector<int> levels(drawing.nodes.size());
  for (const Edge& edge : edges) levels[edge.to] = std::max(levels[edge.to], levels[edge.from] + 1);

  // A node that reads nothing sits just above its first reader.
  std::vector<int> first_reader(levels.size(), INT_MAX);
  for (const Edge& edge : edges) {
    first_reader[edge.from] = std::min(first_reader[edge.from], levels[edge.to]);
  }
  for (size_t node = 0; node < levels.size(); ++node) {
    if (levels[node] == 0 && first_reader[node] != INT_MAX) levels[node] = first_reader[node] - 1;
  }
  return levels;
}

/// Numbers the sources from the top, and writes each one's number into its label.
std::map<int, std::string> number_sources(Drawing& drawing, const std::vector<Edge>& edges) {
  std::map<int, std::string> numbers;
  for (const Edge& edge : edges) numbers.try_emplace(edge.from);
  int count = 0;
  for (auto& [node, number] : numbers) {
    number = fmt::format("#{}", ++count);
    drawing.nodes[node].label.back() += "  " + number;
  }
  return numbers;
}

void add_tag(Drawing& drawing, const std::vector<Edge>& edges,
             const std::map<int, std::string>& numbers) {
  const int reader = edges[0].to;
  Drawing::Node tag{Drawing::Node::Role::tag, drawing.nodes[reader].cluster, {"from"}};
  for (size_t index = 0; index < edges.size(); ++index) {
    const std::string& number = numbers.at(edges[index].from);
    if (index > 0 && index % numbers_per_line == 0) tag.label.emplace_back();
    tag.label.back() += " " + number;
    const std::string& source = drawing.nodes[edges[index].from].label.front();
    tag.tooltip.push_back(fmt::format("{} {}, {}", number, source, edges[index].label));
  }
  const int id = drawing.add(std::move(tag));
  drawing.edges.push_back(
      {id, reader, edges.size() == 1 ? edges[0].label : counted(std::ssize(edges), "tensor"), false,
       edges[0].role});
}

}  // namespace

void tag_long_edges(Drawing& drawing, int longest) {
  const std::vector<int> levels = levels_of(drawing);
  const auto is_long = [&](const Edge& edge) {
    return !edge.feeds_back && levels[edge.to] - levels[edge.from] > longest;
  };
  std::vector<Edge> long_edges;
  std::copy_if(drawing.edges.begin(), drawing.edges.end(), std::back_inserter(long_edges), is_long);
  if (std::ssize(long_edges) <= tolerated_long_edges) return;

  std::erase_if(drawing.edges, is_long);
  const std::map<int, std::string> numbers = number_sources(drawing, long_edges);
  std::stable_sort(long_edges.begin(), long_edges.end(),
                   [](const Edge& a, const Edge& b) { return a.from < b.from; });
  std::map<int, std::vector<Edge>> by_reader;
  for (const Edge& edge : long_edges) by_reader[edge.to].push_back(edge);
  for (const auto& entry : by_reader) add_tag(drawing, entry.second, numbers);
}

}  // namespace graphc
