#include <multirung/problem.hpp>
#include <stdexcept>

namespace multirung {

Shape grid_shape(const Problem& problem, const Sources& sources) {
  if (problem.shape.rank() > 0) return problem.shape;
  std::vector<Field> fields{problem.cells};
  fields.insert(fields.end(), problem.k.begin(), problem.k.end());
  fields.insert(fields.end(), {problem.c, sources.f, sources.value, sources.guess.value_or(Field{})});
  for (const Field& field : fields) {
    if (!field.is_constant()) return field.shape();
  }
  // The faces of each axis give the extents of the others. A line's are taken to include the outer two.
  const std::vector<Field>& faces = problem.faces;
  if (!faces.empty() && faces[0].shape().rank() == std::ssize(faces)) {
    Shape shape = faces[0].shape();
    shape[0] = faces.size() > 1 && !faces[1].is_constant() ? faces[1].shape()[0] : shape[0] - 1;
    return shape;
  }
  throw std::invalid_argument("no array gives the grid's shape; pass shape, or an array such as cells or f");
}

}  // namespace multirung
