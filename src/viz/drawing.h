#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graphc {

/// A graph to be laid out. Its texts are plain, and may hold any bytes.
struct Drawing {
  using Lines = std::vector<std::string>;
  static constexpr int no_cluster = -1;

  struct Cluster {
    enum class Role : uint8_t { subgraph, group, block, repeat };

    Role role = Role::subgraph;
    int parent = no_cluster;  ///< An earlier cluster.
    Lines label;
    Lines tooltip;
    int colour = 0;  ///< Of a group. Equal numbers give equal colours.
  };

  struct Node {
    enum class Role : uint8_t {
      boundary,
      parameter,
      tag,
      group,
      primitive,
      library,
      unfused,
      control
    };

    Role role = Role::boundary;
    int cluster = no_cluster;
    Lines label;
    Lines tooltip;
    int colour = 0;  ///< Of a group.
    bool is_backward = false;
  };

  struct Edge {
    /// In a training step, `saved` leads from the forward pass into the backward one.
    enum class Role : uint8_t { data, saved, gradient };

    int from = 0;
    int to = 0;
    std::string label;
    bool feeds_back = false;  ///< To the next iteration of a loop or of a folded layer.
    Role role = Role::data;
  };

  std::vector<Cluster> clusters;
  std::vector<Node> nodes;
  std::vector<Edge> edges;

  // These return the new index.
  int add(Cluster cluster) {
    clusters.push_back(std::move(cluster));
    return static_cast<int>(clusters.size()) - 1;
  }
  int add(Node node) {
    nodes.push_back(std::move(node));
    return static_cast<int>(nodes.size()) - 1;
  }
};

}  // namespace graphc
