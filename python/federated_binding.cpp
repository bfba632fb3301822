// Sites, linear models and the caller's own objectives.
#include <nanobind/stl/function.h>

#include "conversions.hpp"

namespace multirung::python {
namespace {

using federated::LinearModel;
using federated::Site;
using federated::Strings;
using DenseRows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using StepRow = std::tuple<Index, Index, double, double, double>;
using ValueAndGradient = std::function<std::pair<double, Flat<double>>(nb::object)>;

nb::object as_array(std::vector<double> values) {
  const Index size = std::ssize(values);
  return adopt<double>(std::move(values), {size});
}

StepRow row_of(const federated::Step& step) {
  return {step.rounds, step.bytes, step.objective, step.certificate, step.seconds};
}

LinearModel parse_linear_model(const nb::bytes& text) { return LinearModel::parse({text.c_str(), text.size()}); }

/// It views a dense array, and keeps it alive.
federated::Features features_of(nb::handle given) {
  if (nb::isinstance<sparse::Matrix>(given)) return nb::cast<const sparse::Matrix&>(given);
  const auto rows = std::make_shared<const DenseRows>(nb::cast<DenseRows>(given));
  return {span_of(*rows), static_cast<Index>(rows->shape(0)), static_cast<Index>(rows->shape(1)), rows};
}

void make_site(Site* site, nb::handle features, const Flat<double>& targets, Strings classes, std::string label_type,
               Strings names) {
  new (site) Site(features_of(features), {targets.data(), targets.data() + targets.size()},
                  {std::move(classes), std::move(label_type), std::move(names)});
}

void make_federated_options(federated::Options* options, std::string method, double l2, std::optional<double> tol,
                            std::optional<Index> max_rounds, std::optional<double> step, int local_steps,
                            std::vector<sparse::Matrix> subspaces, int blocks, std::uint64_t seed, int threads,
                            const std::optional<Block>& block,
                            std::optional<std::function<void(StepRow, nb::object)>> callback) {
  const auto monitor = [callback = std::move(callback), pause = signal_checker()](const federated::Result& at) {
    pause({});
    if (!callback) return;
    const nb::gil_scoped_acquire gil;
    (*callback)(row_of(at), as_array(at.model.theta));
  };
  new (options) federated::Options{std::move(method),
                                   l2,
                                   tol,
                                   max_rounds,
                                   step,
                                   local_steps,
                                   std::move(subspaces),
                                   blocks,
                                   seed,
                                   threads,
                                   block.value_or(Block{}).communicator,
                                   monitor};
}

template <class Work>
Outcome federated_outcome(const Work& work) {
  const auto fields_of = [](const federated::Result& result) {
    std::vector<StepRow> history(result.history.size());
    std::ranges::transform(result.history, history.begin(), row_of);
    nb::dict fields;
    fields["last"] = row_of(result);
    fields["reason"] = result.reason;
    fields["clients"] = result.clients;
    fields["smoothness"] = result.smoothness;
    fields["history"] = history;
    fields["model"] = LinearModel(result.model);
    return fields;
  };
  try {
    return {fields_of(without_gil(work)), std::nullopt};
  } catch (const federated::Unfinished& error) {
    return {fields_of(error.result()), error.what()};
  }
}

/// An exception of the function's is kept as `cause`.
auto evaluating(const ValueAndGradient& function, nb::object& cause) {
  return [&](std::span<const double> theta, std::span<double> gradient) {
    const nb::gil_scoped_acquire gil;
    try {
      const auto [value, found] = function(as_array({theta.begin(), theta.end()}));
      if (found.size() != gradient.size()) throw std::runtime_error("its gradient is not as long as theta");
      std::ranges::copy(span_of(found), gradient.begin());
      return value;
    } catch (const nb::python_error& error) {
      if (cause.is_none() || !error.matches(PyExc_Exception)) cause = nb::borrow(error.value());
      throw std::runtime_error(nb::repr(error.value()).c_str());
    }
  };
}

Outcome minimise_own(const std::vector<std::pair<ValueAndGradient, double>>& weighted, std::optional<double> smoothness,
                     const Flat<double>& start, const federated::Options& options) {
  nb::object cause = nb::none();
  std::vector<federated::Objective> objectives;
  objectives.reserve(weighted.size());
  for (const auto& [function, weight] : weighted)
    objectives.push_back({evaluating(function, cause), weight, smoothness});
  Outcome outcome = federated_outcome([&] { return federated::minimise(objectives, span_of(start), options); });
  outcome.first["cause"] = cause;
  return outcome;
}

}  // namespace

void bind_federated(nb::module_& module) {
  nb::class_<Site>(module, "Site")
      .def("__init__", make_site)
      .def("split", federated::split)
      .def("group",
           [](const Site& whole, const std::vector<Index>& clients) { return federated::group(whole, clients); });
  nb::class_<federated::Options>(module, "FederatedOptions").def("__init__", make_federated_options);
  nb::class_<LinearModel>(module, "LinearModel")
      .def_static("parse", parse_linear_model)
      .def("contents", contents_of<LinearModel>)
      .def("__getstate__", contents_of<LinearModel>)
      .def("__setstate__",
           [](LinearModel* model, const nb::bytes& text) { new (model) LinearModel(parse_linear_model(text)); })
      .def_ro("classes", &LinearModel::classes)
      .def_ro("label_type", &LinearModel::label_type)
      .def_ro("feature_names", &LinearModel::feature_names)
      .def_ro("loss", &LinearModel::loss)
      .def_ro("l2", &LinearModel::l2)
      .def_ro("has_intercept", &LinearModel::has_intercept)
      .def_ro("features", &LinearModel::features)
      .def("theta", [](const LinearModel& model) { return as_array(model.theta); })
      .def("scores", [](const LinearModel& model, const Site& samples) { return as_array(model.scores(samples)); })
      .def("predict",
           [](const LinearModel& model, const Flat<double>& z) { return as_array(model.predict(span_of(z))); })
      .def("probabilities",
           [](const LinearModel& model, const Flat<double>& z) { return as_array(model.probabilities(span_of(z))); })
      .def("score", [](const LinearModel& model, const Site& samples) { return model.evaluate(samples).score; });
  module.def("fit_sites", [](const std::vector<Site>& sites, const std::string& loss, bool intercept,
                             bool equal_weights, const federated::Options& options) {
    return federated_outcome([&] { return federated::fit(sites, {loss, intercept, equal_weights}, options); });
  });
  module.def("minimise", minimise_own);
}

}  // namespace multirung::python
