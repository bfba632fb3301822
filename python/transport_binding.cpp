// Tortuosity and effective conductivity.
#include "conversions.hpp"

namespace multirung::python {
namespace {

using PhaseRow = std::tuple<double, double, double, bool>;

nb::dict sample_fields(const Sample& sample) {
  nb::dict labels;
  for (const Label& label : sample.labels) labels[nb::float_(label.value)] = label.fraction;
  nb::dict fields;
  fields["shape"] = to_tuple(sample.shape);
  fields["fraction"] = sample.fraction;
  fields["labels"] = labels;
  fields["error_estimate"] = sample.error_estimate;
  fields["iterations"] = sample.iterations;
  fields["seconds"] = sample.seconds;
  return fields;
}

nb::dict flow_fields(Transport flow) {
  nb::dict fields = sample_fields(flow);
  fields["axis"] = flow.axis;
  fields["tau"] = flow.tau;
  fields["d_eff"] = flow.d_eff;
  fields["formation_factor"] = flow.formation_factor;
  fields["through_fraction"] = flow.through_fraction;
  fields["percolates"] = flow.percolates;
  fields["flux_mismatch"] = flow.flux_mismatch;
  if (flow.flux.empty()) return fields;
  nb::list flux;
  for (std::vector<double>& component : flow.flux) flux.append(adopt<double>(std::move(component), flow.shape));
  fields["flux"] = nb::tuple(flux);
  fields["potential"] = adopt<double>(std::move(flow.potential), flow.shape);
  fields["through"] = adopt<bool>(std::move(flow.through), flow.shape);
  return fields;
}

nb::dict tensor_fields(const Tensor& tensor) {
  nb::dict fields = sample_fields(tensor);
  fields["d_eff"] = tensor.d_eff;
  return fields;
}

/// `arrays` holds the image if there are phases, and k if not. Without an axis the result is the tensor.
Outcome transport(const nb::list& arrays, const std::optional<std::vector<PhaseRow>>& rows, std::optional<int> axis,
                  const std::vector<double>& spacing, std::string_view sides, double tol,
                  std::optional<int> max_iterations, bool with_fields, int threads, const Model& model,
                  const std::string& device, const std::optional<Block>& block) {
  const std::vector<Field> fields = views(arrays);
  std::vector<Phase> phases;
  for (const auto& [low, high, k, is_range] : rows.value_or(std::vector<PhaseRow>{}))
    phases.push_back({low, high, k, is_range});
  TransportOptions options{.axis = axis.value_or(0),
                           .spacing = spacing,
                           .sides = parse_lateral(sides),
                           .tol = tol,
                           .fields = with_fields,
                           .threads = threads,
                           .model = model,
                           .monitor = signal_checker(),
                           .device = device,
                           .block = block.value_or(Block{})};
  if (max_iterations) options.max_iterations = *max_iterations;
  if (axis) {
    return outcome_of(
        [&] { return rows ? tortuosity(fields.at(0), phases, options) : effective_conductivity(fields, options); },
        flow_fields);
  }
  return outcome_of(
      [&] { return rows ? conductivity_tensor(fields.at(0), phases, options) : conductivity_tensor(fields, options); },
      tensor_fields);
}

}  // namespace

void bind_transport(nb::module_& module) { module.def("transport", transport); }

}  // namespace multirung::python
