#include "viz/graphviz.h"

#include <cgraph.h>
#include <dlfcn.h>
#include <gvc.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>

#include "support/error.h"
#include "support/text.h"
#include "viz/appearance.h"

namespace graphc {
namespace {

/// Graphviz 2 declares its read-only strings without const.
char* c_string(const std::string& text) { return const_cast<char*>(text.c_str()); }

/// A drawing as cgraph holds it.
class CGraph {
public:
  explicit CGraph(const Drawing& drawing) {
    // By default a named object's id is an address, and clusters are written in the order of their
    // ids. Declining to map names makes cgraph number the objects as they are made.
    ids_.map = [](void* state, int kind, char* name, IDTYPE* id, int create) {
      return name != nullptr ? 0 : AgIdDisc.map(state, kind, nullptr, id, create);
    };
    discipline_.id = &ids_;
    root_ = agopen(c_string("program"), Agdirected, &discipline_);
    declare(AGRAPH, graph_appearance(drawing));
    declare(AGNODE, default_node_appearance());
    declare(AGEDGE, default_edge_appearance());

    std::vector<Agraph_t*> clusters;
    const auto graph_of = [&](int cluster) { return cluster < 0 ? root_ : clusters[cluster]; };
    std::map<int, Siblings> children;
    for (const Drawing::Cluster& cluster : drawing.clusters) ++children[cluster.parent].count;
    for (const Drawing::Cluster& cluster : drawing.clusters) {
      const std::string name = fmt::format("cluster_{}", clusters.size());
      Agraph_t* shelf = next_shelf(graph_of(cluster.parent), children[cluster.parent]);
      clusters.push_back(agsubg(shelf, c_string(name), 1));
      apply(AGRAPH, clusters.back(), appearance_of(cluster));
    }
    std::vector<Agnode_t*> nodes;
    for (const Drawing::Node& node : drawing.nodes) {
      const std::string name = fmt::format("n{}", nodes.size());
      nodes.push_back(agnode(graph_of(node.cluster), c_string(name), 1));
      apply(AGNODE, nodes.back(), appearance_of(node));
    }
    for (const Drawing::Edge& edge : drawing.edges) {
      // An edge that feeds back is laid out reversed, so that the flow stays downwards.
      Agnode_t* upper = nodes[edge.feeds_back ? edge.to : edge.from];
      Agnode_t* lower = nodes[edge.feeds_back ? edge.from : edge.to];
      apply(AGEDGE, agedge(root_, upper, lower, nullptr, 1), appearance_of(edge));
    }
  }
  ~CGraph() { agclose(root_); }
  CGraph(const CGraph&) = delete;
  CGraph& operator=(const CGraph&) = delete;

  Agraph_t* get() const { return root_; }

private:
  /// The clusters of one parent.
  struct Siblings {
    size_t count = 0;
    size_t placed = 0;
    std::map<size_t, Agraph_t*> shelves;  ///< The latest, by how many clusters it can hold.
  };

  /// cgraph searches all of a graph's subgraphs for each node and edge that it writes. So many
  /// clusters go into a tree of plain subgraphs, which no picture shows.
  Agraph_t* next_shelf(Agraph_t* parent, Siblings& siblings) {
    constexpr size_t fan_out = 16;
    constexpr size_t few = 64;
    if (siblings.count <= few) return parent;
    size_t capacity = fan_out;
    while (capacity * fan_out < siblings.count) capacity *= fan_out;
    for (; capacity >= fan_out; capacity /= fan_out) {
      if (siblings.placed % capacity == 0) {
        const std::string name = fmt::format("part_{}", shelf_count_++);
        siblings.shelves[capacity] = agsubg(parent, c_string(name), 1);
      }
      parent = siblings.shelves[capacity];
    }
    ++siblings.placed;
    return parent;
  }

  void declare(int kind, const Appearance& defaults) {
    for (const auto& [name, value] : defaults) agattr(root_, kind, c_string(name), c_string(value));
  }

  void apply(int kind, void* object, const Appearance& appearance) {
    for (const auto& [name, value] : appearance) {
      // Declared on the root first, or a cluster's attribute would be unknown to the others.
      if (agattr(root_, kind, c_string(name), nullptr) == nullptr) declare(kind, {{name, ""}});
      agset(object, c_string(name), c_string(value));
    }
  }

  Agiddisc_t ids_ = AgIdDisc;
  Agdisc_t discipline_ = AgDefaultDisc;
  Agraph_t* root_ = nullptr;
  int shelf_count_ = 0;
};

/// What `write` sends to the stream that it is given.
template <typename Write>
std::string capture(const Write& write) {
  char* data = nullptr;
  size_t size = 0;
  std::FILE* stream = open_memstream(&data, &size);
  if (stream == nullptr) throw std::bad_alloc();
  write(stream);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owner(data, std::free);
  return {data, size};
}

[[noreturn]] void throw_cannot_render(const std::string& format, std::string_view cause) {
  throw MachineError(
      "cannot render {}: {}. Install Graphviz (`apt install graphviz`), or write a .dot file",
      format, printable(cause));
}

}  // namespace

std::string to_dot(const Drawing& drawing) {
  const CGraph graph(drawing);
  return capture([&](std::FILE* stream) { agwrite(graph.get(), stream); });
}

std::string render(const Drawing& drawing, const std::string& format) {
  void* library = dlopen(GRAPHC_GVC_NAME, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw_cannot_render(format, dlerror());
  const auto load = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) throw_cannot_render(format, dlerror());
  };
  decltype(&gvContext) create_context = nullptr;
  decltype(&gvLayout) lay_out = nullptr;
  decltype(&gvRender) write = nullptr;
  decltype(&gvFreeLayout) free_layout = nullptr;
  decltype(&gvFreeContext) free_context = nullptr;
  load(create_context, "gvContext");
  load(lay_out, "gvLayout");
  load(write, "gvRender");
  load(free_layout, "gvFreeLayout");
  load(free_context, "gvFreeContext");

  agseterr(AGERR);  // Its warnings are about its own layout, which no user can act on.
  const std::unique_ptr<GVC_t, decltype(free_context)> context(create_context(), free_context);
  const CGraph graph(drawing);
  if (lay_out(context.get(), graph.get(), "dot") != 0) {
    throw_cannot_render(format, "Graphviz cannot lay the graph out");
  }
  int status = 0;
  std::string bytes = capture([&](std::FILE* stream) {
    status = write(context.get(), graph.get(), format.c_str(), stream);
  });
  free_layout(context.get(), graph.get());
  if (status != 0 || bytes.empty()) throw_cannot_render(format, "Graphviz has no such renderer");
  return bytes;
}

}  // namespace graphc

#ifdef GRAPHC_FINDS_LEAKS
// Graphviz 2.42 and its font libraries leak a little although each graph and context is closed.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libcgraph\nleak:libcdt\nleak:libgvc\nleak:libgvplugin\nleak:libfontconfig\n";
}
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
  // The leak checker of Clang 14 can crash on the thread-local storage of a loaded library.
  return "print_suppressions=0:intercept_tls_get_addr=0";
}
#endif
