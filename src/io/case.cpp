#include "io/case.hpp"

#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {

Field Case::keep(const Array& array) {
  if (array.holds_colours) refuse("it is a colour image, not numbers; give it as 'labels', with a material a colour");
  return arrays.emplace_back(array).field();
}

Shape Case::find_shape() const {
  Sources any = sources;
  for (const Field& field : {transient.initial, transient.rho}) any.f = any.f.is_constant() ? field : any.f;
  return grid_shape(problem, any);
}

Case read_case(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".npz" && extension != ".toml") {
    refuse("{}: a problem is a .toml file or a .npz archive; name any other array or image in a .toml file",
           path.string());
  }
  Case loaded = extension == ".npz" ? read_archive_case(path) : read_problem_file(path);
  loaded.inputs.push_back(path);
  return loaded;
}

}  // namespace multirung::io
