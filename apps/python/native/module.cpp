// graphc._native; _native.pyi lists what it holds. Paths are bytes, since a name need not be UTF-8.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <new>
#include <system_error>

#include "cuda/cuda_device.h"
#include "model.h"
#include "plan/bundle.h"
#include "plan/weights.h"
#include "support/error.h"
#include "support/file.h"

namespace graphc::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

std::string path_of(const nb::bytes& path) {
  std::string text(path.c_str(), path.size());
  if (text.find('\0') != std::string::npos) throw InputError("a path cannot hold a NUL");
  return text;
}

std::optional<nb::bytes> weights_file(const nb::bytes& bundle) {
  const std::string path = open_bundle(path_of(bundle)).weights_path;
  return path.empty() ? std::nullopt : std::optional(nb::bytes(path.c_str()));
}

void copy_bundle(const nb::bytes& bundle, const std::optional<nb::bytes>& weights,
                 const nb::bytes& destination) {
  const std::string from = path_of(bundle);
  const std::string weights_path = weights ? path_of(*weights) : "";
  const std::string to = path_of(destination);
  const nb::gil_scoped_release released;
  const Plan plan = read_bundle(from);
  if (weights_path.empty()) return write_bundle(plan, to);
  // The file may have changed since the model was loaded.
  map_weights(weights_path, plan);
  write_bundle(plan, to, read_file(weights_path));
}

void raise_as_graphc_error(const std::exception_ptr& thrown, void*) {
  const auto raise = [](std::string_view message, ExitCode code) {
    if (PyErr_Occurred() != nullptr) return;  // What a signal handler raised is the real cause.
    const nb::object type = nb::module_::import_("graphc._errors").attr("Error");
    const nb::object text =
        nb::bytes(message.data(), message.size()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(type.ptr(), type(text, static_cast<int>(code)).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise(error.what(), error.exit_code());
  } catch (const std::bad_alloc&) {
    raise("out of memory", ExitCode::machine);
  } catch (const std::system_error& error) {
    raise(error.what(), ExitCode::machine);
  }
}

void define_module(nb::module_& module) {
  nb::set_leak_warnings(false);  // A model may well live until Python ends.
  nb::register_exception_translator(raise_as_graphc_error);

  nb::enum_<graphc_role>(module, "Role")
      .value("INPUT", GRAPHC_INPUT)
      .value("OUTPUT", GRAPHC_OUTPUT)
      .value("PARAMETER", GRAPHC_PARAMETER);
  nb::enum_<Form>(module, "Form")
      .value("NUMPY", Form::numpy)
      .value("ON_HOST", Form::on_host)
      .value("ON_GPU", Form::on_gpu);

  const auto load = [](Model* self, const nb::bytes& bundle, std::optional<int> gpu,
                       const std::optional<nb::bytes>& weights,
                       const std::vector<std::string>& op_names, nb::object run_op) {
    new (self)
        Model(path_of(bundle), gpu, weights ? std::optional(path_of(*weights)) : std::nullopt,
              op_names, std::move(run_op));
  };
  nb::class_<Model>(module, "Model")
      .def("__init__", load, "bundle"_a, "gpu"_a.none(), "weights"_a.none(), "op_names"_a,
           "run_op"_a)
      .def("describe", &Model::describe)
      .def("take_notices", &Model::take_notices);
  nb::class_<Context>(module, "Context")
      .def(nb::init<const Model&, uint64_t>(), nb::keep_alive<1, 2>())
      .def_prop_ro("stream", &Context::stream)
      .def("run", &Context::run)
      .def("result", &Context::result);

  module.def(
      "gpu_architecture", [](int gpu) { return make_cuda_device(gpu)->arch().value(); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("weights_file", weights_file);
  module.def("copy_bundle", copy_bundle, "bundle"_a, "weights"_a.none(), "destination"_a);
}

}  // namespace
}  // namespace graphc::python

NB_MODULE(_native, module) { graphc::python::define_module(module); }
