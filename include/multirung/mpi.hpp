// For programs that use MPI.
#pragma once

#include <mpi.h>

#include <multirung/multirung.hpp>

namespace multirung {

/// All its ranks must call this.
inline Communicator communicator_of(MPI_Comm ranks) { return Communicator::from_mpi(MPI_Comm_c2f(ranks)); }

}  // namespace multirung
