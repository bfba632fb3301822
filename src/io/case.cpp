#include "io/case.hpp"

#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {

Field Case::keep(const Array& array) {
  if (array.holds_colours) refuse("it is a colour image, not numbers; give it as 'labels', with a material a colour");
  return arrays.emplace_back(array).field();
}

void Case::set_shape(const Shape& whole) {
  if (part.is_shared() && whole.rank() > 0) part.set_grid(whole);
  problem.shape = part.is_shared() ? part.box().shape : whole;
}

void Case::find_shape() {
  Sources any = sources;
  for (const Field& field : {transient.initial, transient.rho}) any.f = any.f.is_constant() ? field : any.f;
  problem.shape = grid_shape(problem, any);
  if (!part.is_shared()) part = Part::all_of(problem.shape);
  problem.block = part.block();
}

Case read_case(const std::filesystem::path& path, const Communicator& ranks) {
  const std::string extension = extension_of(path);
  if (extension != ".npz" && extension != ".toml") {
    refuse("{}: a problem is a .toml file or a .npz archive; name any other array or image in a .toml file",
           path.string());
  }
  Case loaded = extension == ".npz" ? read_archive_case(path, ranks) : read_problem_file(path, ranks);
  loaded.inputs.push_back(path);
  return loaded;
}

}  // namespace multirung::io
