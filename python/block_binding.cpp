// A rank's block of a grid.
#include "conversions.hpp"

namespace multirung::python {
namespace {

/// A rank raises its own exception. The others learn its message, and whether it was bad input.
nb::object together(const Block& block, const nb::callable& job) {
  nb::object result;
  std::exception_ptr own;
  std::string message;
  try {
    block.communicator.together([&] {
      try {
        result = job();
      } catch (const nb::python_error& error) {
        own = std::current_exception();
        const bool is_bad_input = error.matches(PyExc_ValueError);
        message = (is_bad_input ? nb::str(error.value()) : nb::repr(error.value())).c_str();
        if (is_bad_input) throw std::invalid_argument(message);
        throw std::runtime_error(message);
      }
    });
  } catch (const std::exception& error) {
    if (own && message == error.what()) std::rethrow_exception(own);
    throw;
  }
  return result;
}

}  // namespace

void bind_block(nb::module_& module) {
  nb::class_<Block>(module, "Block")
      .def("__init__", [](Block* block, int handle) { new (block) Block{Communicator::from_mpi(handle)}; })
      .def("place", [](Block& block, const std::vector<Index>& start) { block.start = Shape(start); })
      .def("require_same", [](const Block& block, std::string_view what,
                              double fact) { block.communicator.require_same(what, std::array{fact}); })
      .def("together", together);
  module.def("split", [](const std::vector<Index>& whole, int rank, int ranks) {
    const Box box = split(Shape(whole), rank, ranks);
    return std::pair(to_tuple(box.start), to_tuple(box.shape));
  });
}

}  // namespace multirung::python
