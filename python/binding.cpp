// multirung._core: the C++ interface over arrays that the Python package has already made viewable.
#include <bit>

#include "conversions.hpp"

namespace multirung::python {
namespace {

/// It views the arrays, which the binding keeps alive.
void make_problem(Problem* problem, const std::vector<Index>& shape, nb::handle cells, const nb::list& k,
                  const nb::list& faces, nb::handle c, const std::vector<double>& spacing, const nb::list& sides,
                  const std::optional<Block>& block) {
  new (problem) Problem{Shape(shape), view(cells), views(k),        views(faces),
                        view(c),      spacing,     sides_of(sides), block.value_or(Block{})};
}

void make_options(SetupOptions* options, int threads, const std::string& method, const Model& model,
                  std::optional<double> theta, std::optional<double> omega, const std::string& device, bool updatable) {
  new (options) SetupOptions{threads, method, model, theta, omega, device, signal_checker(), updatable};
}

std::tuple<double, double, int, bool> certificate(const Problem& problem, const SetupOptions& options,
                                                  std::optional<int> steps) {
  const Certificate found = certify(problem, options, steps);
  return {found.spectral_radius, found.uncertainty, found.steps, found.converges};
}

/// The result reaches Python through `follow`, which also lets Ctrl-C in.
void train_on(const std::vector<std::tuple<Problem, nb::object, nb::object>>& problems, const std::string& kind,
              const std::string& recipe, const std::optional<Model>& start, const std::vector<std::string>& families,
              std::optional<int> axes, std::optional<int> size, std::optional<double> theta, std::optional<int> steps,
              std::uint64_t seed, int threads, const nb::callable& follow) {
  std::vector<Example> examples;
  examples.reserve(problems.size());
  for (const auto& [problem, f, value] : problems) examples.push_back({problem, {view(f), view(value)}});
  const auto monitor = [&](const TrainingProgress& progress) {
    const nb::gil_scoped_acquire gil;
    follow(Model(progress.best), progress.step, progress.steps, progress.rate);
  };
  const nb::gil_scoped_release unlocked;
  train(examples, {kind, recipe, start, families, axes, size, theta, steps, seed, threads, monitor});
}

}  // namespace
}  // namespace multirung::python

NB_MODULE(_core, module) {
  namespace mr = multirung;
  nb::set_leak_warnings(false);  // PyTorch holds solvers in its graphs until after the interpreter has ended.
  const nb::exception<mr::TooLargeError> too_large(
      module, "TooLargeError", nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_MemoryError)));
  too_large.attr("__module__") = "multirung";
  too_large.attr("__doc__") = "The problem needs more memory than the process can have.";
  const nb::exception<mr::DeviceError> device_error(
      module, "DeviceError", nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError)));
  device_error.attr("__module__") = "multirung";
  device_error.attr("__doc__") = "The GPU cannot be used, or has failed.";

  using mr::python::GpuArray;
  nb::class_<GpuArray>(module, "GpuArray")
      .def(nb::init<const std::string&, nb::ndarray<nb::ro>>())
      .def_prop_ro("ndim", [](const GpuArray& self) { return self.array.ndim(); })
      .def_prop_ro("shape", [](nb::handle self) { return mr::python::to_tuple(mr::python::view(self).shape()); });
  nb::class_<mr::StreamScope>(module, "StreamScope").def("__init__", [](mr::StreamScope* scope, std::uintptr_t stream) {
    new (scope) mr::StreamScope(std::bit_cast<void*>(stream));
  });

  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<mr::Model>(module, "Model")
      .def(nb::init<const std::string&>())
      .def_static("parse", mr::Model::parse)
      .def_static("names", mr::Model::names)
      .def("contents", mr::python::contents_of<mr::Model>)
      .def("kind", &mr::Model::kind)
      .def("theta", &mr::Model::theta);
  nb::class_<mr::Problem>(module, "Problem")
      .def("__init__", mr::python::make_problem, nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>(),
           nb::keep_alive<1, 6>(), nb::keep_alive<1, 8>());
  nb::class_<mr::SetupOptions>(module, "SetupOptions").def("__init__", mr::python::make_options);
  mr::python::bind_block(module);
  mr::python::bind_solver(module);
  mr::python::bind_sparse(module);
  mr::python::bind_transport(module);
  mr::python::bind_analysis(module);
  mr::python::bind_federated(module);
  module.def("train", mr::python::train_on);
  module.def("certify", mr::python::certificate, unlocked);
  module.def("version", mr::version);
  module.def("instruction_set", mr::instruction_set);
}
