#include "io/materials.hpp"

#include <algorithm>
#include <functional>

#include "io/labels.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr std::uint8_t no_material = 255;

/// Finds the material of each cell, and paints fields with the materials' properties.
class MaterialMap {
 public:
  MaterialMap(const Array& labels, const std::vector<Material>& materials, Case& target)
      : labels_(labels),
        materials_(materials),
        target_(target),
        shape_(labels.field().shape()),
        of_cell_(shape_.count()),
        census_(take_census(labels.field(), 0, target.part.block())) {
    for (const Material& material : materials) {
      if (!labels.holds_colours || material.ranges.empty()) continue;
      refuse("it is a colour image, so give '{}' a 'colour' in place of a 'label' or 'range'; it holds {}",
             material.name, describe(labels, census_));
    }
    if (materials.size() > no_material) refuse("there are more than {} materials", no_material);
    // Labels of up to 16 bits are looked up in a table. Wider ones are searched for, once for each run.
    std::vector<std::uint8_t> table(1 << 16);
    for (const Label& label : census_.labels) {
      const std::uint8_t material = require(label.value);
      if (size_of(labels.type) <= 2) table[static_cast<std::uint16_t>(static_cast<int>(label.value))] = material;
    }
    std::optional<double> run_label;
    std::uint8_t run_material = 0;
    for_each_cell(labels.field(), shape_, [&, of_cell = of_cell_.data()]<class T>(Index cell, T stored) {
      if constexpr (sizeof(T) <= 2) {
        of_cell[cell] = table[static_cast<std::uint16_t>(stored)];
      } else {
        const auto label = static_cast<double>(stored);
        if (run_label != label) run_material = require(label);
        run_label = label;
        of_cell[cell] = run_material;
      }
    });
  }

  void record_shares() const {
    target_.labels = describe(labels_, census_);
    for (const Material& material : materials_) target_.materials.push_back({material.name});
    for (const Label& share : take_census(Field(of_cell_.data(), shape_), 0, target_.part.block()).labels) {
      target_.materials[static_cast<std::size_t>(share.value)].fraction = share.fraction;
    }
  }

  /// `base`, with `property` in the cells of each material that has it. The result stays a constant, which the solver
  /// is fastest on, if the materials for which the property `matters` agree.
  template <class T>
  Field paint(std::string_view name, const Field& base,
              const std::function<std::optional<double>(const Material&)>& property,
              const std::function<bool(const Material&)>& matters) {
    if (!base.is_constant() && base.shape() != shape_) {
      refuse("{} has the shape {}, but the labels have {}", name, to_string(base.shape()), to_string(shape_));
    }
    std::vector<std::optional<double>> table;
    std::vector<std::optional<double>> relevant;
    for (const Material& material : materials_) {
      table.push_back(base.is_constant() ? property(material).value_or(base.constant()) : property(material));
      if (matters(material)) relevant.push_back(table.back());
    }
    if (std::ranges::adjacent_find(relevant, std::not_equal_to<>()) == relevant.end()) {
      const std::optional<double> common = relevant.empty() ? std::nullopt : relevant.front();
      return common ? Field(*common) : base;
    }

    const Buffer<T> painted(shape_.count());
    paint_over(base, shape_, of_cell_.data(), table, painted.data());
    return target_.keep(Array(painted, labels_.extents));
  }

  [[nodiscard]] const Buffer<std::uint8_t>& of_cell() const { return of_cell_; }

 private:
  [[nodiscard]] bool holds(const Material& material, double label) const {
    const auto contains = [&](const auto& range) {
      return as_stored(range.first, labels_.type) <= label && label <= as_stored(range.second, labels_.type);
    };
    return std::ranges::any_of(material.ranges, contains) ||
           std::ranges::contains(material.colours, colour_of(labels_, label));
  }

  [[nodiscard]] std::uint8_t find(double label) const {
    std::uint8_t found = no_material;
    for (std::size_t index = 0; index < materials_.size(); ++index) {
      if (!holds(materials_[index], label)) continue;
      if (found != no_material) {
        refuse("the label {} belongs to both '{}' and '{}'", name_of(labels_, label), materials_[found].name,
               materials_[index].name);
      }
      found = static_cast<std::uint8_t>(index);
    }
    return found;
  }

  [[nodiscard]] std::uint8_t require(double label) const {
    if (const std::uint8_t found = find(label); found != no_material) return found;
    std::vector<Label> unmapped;
    std::ranges::copy_if(census_.labels, std::back_inserter(unmapped),
                         [&](const Label& other) { return find(other.value) == no_material; });
    std::string missing = unmapped.empty()
                              ? name_of(labels_, label)
                              : describe(labels_, {unmapped, unmapped.front().value, unmapped.back().value});
    if (unmapped.size() > 1 && unmapped.size() == census_.labels.size()) missing = "any of its labels";
    refuse("no material takes {}\nThe image holds {}.\n{}", missing, describe(labels_, census_),
           labels_.holds_colours ? "List each as a material's 'colour'. Draw without anti-aliasing, which blends them."
                                 : "List each as a material's 'label', or give grey levels a 'range'.");
  }

  const Array& labels_;
  const std::vector<Material>& materials_;
  Case& target_;
  Shape shape_;
  Buffer<std::uint8_t> of_cell_;
  Census census_;
};

bool conducts(const Material& material) { return !material.is_void; }
bool is_fixed(const Material& material) { return material.value.has_value(); }
bool is_free(const Material& material) { return conducts(material) && !is_fixed(material); }

std::optional<double> kind_of(const Material& material) {
  if (material.is_void) return void_cell;
  return is_fixed(material) ? fixed_cell : free_cell;
}

/// One field for all axes, unless the problem or a material has one for each.
std::vector<Field> paint_k(MaterialMap& map, const std::vector<Material>& materials, std::vector<Field> base,
                           int rank) {
  for (const Material& material : materials) {
    // Beside values in real units, the default of 1 would be an accident.
    if (base.empty() && conducts(material) && material.k.empty()) {
      refuse("'{}' has no k, though others do; give it one, or give the file a k to fall back on", material.name);
    }
  }
  if (base.empty()) base = {1.0};
  std::size_t count = 1;
  const auto admit = [&](std::size_t size, std::string_view owner) {
    if (size <= 1) return;
    if (std::cmp_not_equal(size, rank)) refuse("k of {} has {} entries for {} axes", owner, size, rank);
    count = size;
  };
  admit(base.size(), "the problem");
  for (const Material& material : materials) admit(material.k.size(), material.name);

  std::vector<Field> k;
  for (std::size_t axis = 0; axis < count; ++axis) {
    const auto along_axis = [axis](const Material& material) {
      return material.k.empty() ? std::nullopt : std::optional(material.k[axis % material.k.size()]);
    };
    k.push_back(map.paint<double>("k", base[axis % base.size()], along_axis, conducts));
  }
  return k;
}

}  // namespace

void apply_materials(const Array& labels, const std::vector<Material>& materials, Case& target) {
  Problem& problem = target.problem;
  Sources& sources = target.sources;
  const Shape shape = labels.field().shape();
  if (problem.shape.rank() > 0 && problem.shape != shape) {
    refuse("the image has the shape {}, but 'shape' is {}", to_string(shape), to_string(problem.shape));
  }
  problem.shape = shape;

  MaterialMap map(labels, materials, target);
  map.record_shares();
  problem.cells = map.paint<std::uint8_t>("cells", free_cell, kind_of, [](const Material&) { return true; });
  problem.c = map.paint<double>("c", problem.c, &Material::c, is_free);
  Transient& transient = target.transient;
  transient.rho = map.paint<double>("rho", transient.rho, &Material::rho, is_free);
  transient.initial = map.paint<double>("initial", transient.initial, &Material::initial, is_free);
  const auto at_start = [&](std::optional<Schedule> Material::* property) {
    return [=, start = transient.start](const Material& material) {
      const std::optional<Schedule>& own = material.*property;
      return own ? std::optional(own->at(start).constant()) : std::nullopt;
    };
  };
  sources.f = map.paint<double>("f", sources.f, at_start(&Material::f), is_free);
  sources.value = map.paint<double>("value", sources.value, at_start(&Material::value), is_fixed);
  Timeline& timeline = transient.timeline;
  for (const Material& material : materials) {
    timeline.f.of_material.push_back(material.f);
    timeline.value.of_material.push_back(material.value);
  }
  if (timeline.f.varies() || timeline.value.varies()) timeline.materials = map.of_cell();
  if (std::ranges::any_of(materials, [](const Material& material) { return !material.k.empty(); })) {
    problem.k = paint_k(map, materials, problem.k, shape.rank());
  }
}

}  // namespace multirung::io
