// The passes that run on a GPU too. Of the files that call them, only this one knows whether there is CUDA.
#include "backend/isa.hpp"
#include "backend/team.hpp"

namespace multirung {

template <class Passes>
const Passes& dispatch([[maybe_unused]] const Team& team) {
#ifdef MULTIRUNG_CUDA
  if (team.device() != nullptr) return compiled_for<Passes, Isa::gpu>();
#endif
  return dispatch<Passes>();
}

class AlgebraPasses;
class CoarseningPasses;
class FieldPasses;
class GraphPasses;
class GridCyclePasses;
class GridPasses;
class OperatorPasses;

template const AlgebraPasses& dispatch(const Team&);
template const CoarseningPasses& dispatch(const Team&);
template const FieldPasses& dispatch(const Team&);
template const GraphPasses& dispatch(const Team&);
template const GridCyclePasses& dispatch(const Team&);
template const GridPasses& dispatch(const Team&);
template const OperatorPasses& dispatch(const Team&);

}  // namespace multirung
