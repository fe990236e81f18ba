#include "runtime.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "emulator/kernel.h"
#include "expression.h"

namespace graphc::released {
namespace {

using Json = nlohmann::json;

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Json plan_of(const std::string& bundle) { return Json::parse(contents_of(bundle + "/plan.json")); }

DType dtype_of(const Json& holder) {
  return dtype_from_name(holder.at("dtype").get<std::string>()).value();
}

int strip(Json& value, const std::string& place) {
  // By the field that holds the objects.
  const std::string view = "name dtype buffer shape";
  const std::string constraint = "kind left right origin defines";
  const std::map<std::string, std::string> named = {
      {"",
       "format version architectures buffers inputs parameters constants generator steps outputs "
       "updates reuse_buffers groups ops subgraphs unfused_bytes files"},
      {"buffers", "dtype shape"},
      {"inputs", view},
      {"parameters", view},
      {"outputs", view},
      {"updates", view},
      {"yields", view},
      {"constants", "buffer dtype shape data"},
      {"steps",
       "kind inputs outputs ops binds group symbols subgraph dtype m n k batch_count a b c name "
       "attributes text blocks constraints"},
      {"blocks", "arguments binds steps yields"},
      {"constraints", constraint},
      {"conditions", constraint},
      {"groups", "key text uses symbols kernels"},
      {"kernels", "arch kind variants"},
      {"variants", "function conditions blocks threads scalars registers spill_bytes shared_bytes"},
      {"scalars", "bits value kind"},
      {"ops", "name class reason detail layer"},
      {"files", "path checksum"}};
  int removed = 0;
  if (value.is_array()) {
    for (Json& element : value) removed += strip(element, place);
  }
  if (!value.is_object() || !named.contains(place)) return removed;
  const std::string known = " " + named.at(place) + " ";
  for (auto field = value.begin(); field != value.end();) {
    if (known.find(" " + field.key() + " ") == std::string::npos) {
      field = value.erase(field);
      ++removed;
    } else {
      removed += strip(field.value(), field.key());
      ++field;
    }
  }
  return removed;
}

int64_t evaluate(const Json& dim, const Symbols& symbols) {
  return dim.is_string() ? evaluate_expression(dim.get<std::string>(), symbols)
                         : dim.get<int64_t>();
}

bool satisfy(const Json& constraint, Symbols& symbols) {
  const std::string kind = constraint.at("kind");
  const int64_t left = evaluate(constraint.at("left"), symbols);
  const int64_t right = evaluate(constraint.at("right"), symbols);
  if (kind == "equal") return left == right;
  if (kind == "at_least") return left >= right;
  if (kind != "define" && kind != "broadcast") throw std::runtime_error("unknown kind " + kind);
  symbols[constraint.at("defines")] = kind == "broadcast" && left == 1 ? right : left;
  return kind == "define" || left == right || left == 1 || right == 1;
}

emulator::Argument scalar_argument(const Json& scalar, const Symbols& symbols) {
  const uint32_t bits = scalar.at("bits");
  const auto d = static_cast<uint64_t>(evaluate(scalar.at("value"), symbols));
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  if (scalar.at("kind") == "value" || d == 0) return {d & mask, bits / 8};
  uint64_t shift = 0;
  while ((__uint128_t{1} << shift) < d) ++shift;
  if (scalar.at("kind") == "divide_shift") return {shift, bits / 8};
  if (scalar.at("kind") != "divide_multiplier") throw std::runtime_error("unknown scalar");
  return {static_cast<uint64_t>((((__uint128_t{1} << shift) - d) << bits) / d + 1), bits / 8};
}

class Run {
public:
  explicit Run(const std::string& bundle) : bundle_(bundle), plan_(plan_of(bundle)) {
    if (plan_.at("format") != "graphc-plan" || plan_.at("version") != 1) {
      throw std::runtime_error("not a bundle of version 1");
    }
  }

  std::vector<Tensor> operator()(std::map<std::string, Tensor>& values) {
    for (const char* list : {"inputs", "parameters"}) {
      for (const Json& view : plan_.at(list)) upload(view, values.at(view.at("name")));
    }
    for (const Json& constant : plan_.at("constants")) {
      const std::string digits = constant.at("data");
      Tensor tensor{dtype_of(constant), constant.at("shape")};
      for (size_t i = 0; i < digits.size(); i += 2) {
        tensor.bytes.push_back(static_cast<uint8_t>(std::stoi(digits.substr(i, 2), nullptr, 16)));
      }
      upload(constant, tensor);
    }
    execute(plan_.at("steps"));
    std::vector<Tensor> outputs;
    for (const Json& view : plan_.at("outputs")) outputs.push_back(download(view));
    for (const Json& view : plan_.at("updates")) values[view.at("name")] = download(view);
    return outputs;
  }

private:
  struct Held {
    uint64_t address = 0;
    std::vector<int64_t> dims;
  };

  std::vector<int64_t> dims_of(const Json& holder) const {
    std::vector<int64_t> dims;
    for (const Json& dim : holder.at("shape")) dims.push_back(evaluate(dim, symbols_));
    return dims;
  }
  Held held(const Json& view) const { return {addresses_.at(view.at("buffer")), dims_of(view)}; }

  void upload(const Json& view, const Tensor& tensor) {
    for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
      const Json& dim = view.at("shape").at(axis);
      if (dim.is_string()) symbols_[dim] = tensor.dims[axis];
    }
    const uint64_t address = addresses_[view.at("buffer")] = memory_.allocate(tensor.bytes.size());
    memory_.write(address, tensor.bytes.data(), tensor.bytes.size());
  }

  Tensor download(const Json& view) const {
    const size_t buffer = view.at("buffer");
    Tensor tensor = Tensor::zeros(dtype_of(plan_.at("buffers").at(buffer)), dims_of(view));
    memory_.read(tensor.bytes.data(), addresses_.at(buffer), tensor.bytes.size());
    return tensor;
  }

  /// Makes `values` the contents of `buffers`, and binds the symbols that `binder` lists.
  void assign(const Json& buffers, const std::vector<Held>& values, const Json& binder) {
    const std::set<std::string> binds = binder.value("binds", std::set<std::string>());
    for (size_t i = 0; i < buffers.size(); ++i) {
      addresses_[buffers[i]] = values.at(i).address;
      const Json& shape = plan_.at("buffers").at(buffers[i].get<size_t>()).at("shape");
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis].is_string() && binds.contains(shape[axis])) {
          symbols_[shape[axis]] = values[i].dims.at(axis);
        }
      }
    }
  }

  std::vector<Held> held_from(const Json& views, size_t first) const {
    std::vector<Held> values;
    for (size_t i = first; i < views.size(); ++i) values.push_back(held(views[i]));
    return values;
  }

  void launch(const Json& step) {
    const Json& group = plan_.at("groups").at(step.at("group").get<size_t>());
    Symbols own;
    for (size_t i = 0; i < group.at("symbols").size(); ++i) {
      own[group.at("symbols")[i]] = evaluate(step.at("symbols").at(i), symbols_);
    }
    emulator::Launch launch;
    for (const Json& view : step.at("inputs")) launch.arguments.push_back({held(view).address, 8});
    for (const size_t output : step.at("outputs")) {
      const Json& buffer = plan_.at("buffers").at(output);
      addresses_[output] =
          memory_.allocate(Tensor::zeros(dtype_of(buffer), dims_of(buffer)).bytes.size());
      launch.arguments.push_back({addresses_[output], 8});
    }
    const Json& kernel = group.at("kernels").at(0);
    for (const Json& variant : kernel.at("variants")) {
      bool holds = true;
      for (const Json& condition : variant.at("conditions"))
        holds = holds && satisfy(condition, own);
      if (!holds) continue;
      launch.grid.x = evaluate(variant.at("blocks"), own);
      launch.block.x = evaluate(variant.at("threads").at(0), own);
      launch.block.y = evaluate(variant.at("threads").at(1), own);
      for (const Json& scalar : variant.at("scalars")) {
        launch.arguments.push_back(scalar_argument(scalar, own));
      }
      const std::string path = bundle_ + "/kernels/" + group.at("key").get<std::string>() + "." +
                               kernel.at("arch").get<std::string>() + ".ptx";
      const std::string function = variant.at("function");
      if (launch.grid.x > 0) emulator::Kernel(function, contents_of(path)).run(launch, memory_);
      return;
    }
    throw std::runtime_error("no variant's conditions hold");
  }

  void loop(const Json& step) {
    const Json& body = step.at("blocks").at(0);
    std::vector<Held> values = held_from(step.at("inputs"), 1);
    for (Json condition = step.at("inputs").at(0); download(condition).bytes.at(0) != 0;) {
      assign(body.at("arguments"), values, body);
      execute(body.at("steps"));
      condition = body.at("yields").at(0);
      values = held_from(body.at("yields"), 1);
    }
    assign(step.at("outputs"), values, step);
  }

  void execute(const Json& steps) {
    for (const Json& step : steps) {
      const std::string kind = step.at("kind");
      if (kind == "kernel") {
        launch(step);
      } else if (kind == "loop") {
        loop(step);
      } else if (kind == "branch") {
        const bool is_true = download(step.at("inputs").at(0)).bytes.at(0) != 0;
        const Json& block = step.at("blocks").at(is_true ? 0 : 1);
        execute(block.at("steps"));
        assign(step.at("outputs"), held_from(block.at("yields"), 0), step);
      } else if (kind == "read") {
        const Tensor tensor = download(step.at("inputs").at(0));
        int64_t next = 0;
        for (const Json& symbol : step.at("binds")) symbols_[symbol] = tensor.integer_at(next++);
      } else if (kind == "check") {
        for (const Json& constraint : step.at("constraints")) {
          if (!satisfy(constraint, symbols_)) throw std::runtime_error("a constraint fails");
        }
      } else {
        throw std::runtime_error("cannot execute " + step.dump());
      }
    }
  }

  std::string bundle_;
  const Json plan_;
  emulator::Memory memory_;
  Symbols symbols_;
  std::map<size_t, uint64_t> addresses_;
};

}  // namespace

int strip_newer_fields(const std::string& bundle) {
  Json plan = plan_of(bundle);
  const int removed = strip(plan, "");
  std::ofstream(bundle + "/plan.json") << plan.dump();
  return removed;
}

std::vector<Declaration> parameters_of(const std::string& bundle) {
  const Json plan = plan_of(bundle);
  std::vector<Declaration> parameters;
  for (const Json& view : plan.at("parameters")) {
    parameters.push_back({view.at("name"), dtype_of(view)});
    for (const Json& dim : view.at("shape")) {
      parameters.back().dims.push_back(dim.is_string() ? -1 : dim.get<int64_t>());
    }
  }
  return parameters;
}

std::vector<Tensor> run_bundle(const std::string& bundle, std::map<std::string, Tensor>& values) {
  return Run(bundle)(values);
}

}  // namespace graphc::released
