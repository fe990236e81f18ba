#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensor/tensor.h"

// A runtime as someone might have written it from the first release's docs/bundle.md alone. It
// shares no code with graphc's, and the emulator stands for its GPU. Never teach it a newer field.
namespace graphc::released {

/// Rewrites the bundle's plan.json without the fields that the page does not name. Returns how
/// many it took out.
int strip_newer_fields(const std::string& bundle);

/// An input or a parameter. A dim that is a symbol is -1.
struct Declaration {
  std::string name;
  DType dtype = DType::f32;
  std::vector<int64_t> dims;
};
std::vector<Declaration> parameters_of(const std::string& bundle);

/// Runs the bundle once on `values`, its inputs and parameters by name, and applies its updates to
/// them. It has no libraries and no host code, so it throws for a step that needs those.
std::vector<Tensor> run_bundle(const std::string& bundle, std::map<std::string, Tensor>& values);

}  // namespace graphc::released
