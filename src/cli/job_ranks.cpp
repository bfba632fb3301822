#include "cli/job_ranks.hpp"

#include <cstdlib>
#include <iostream>
#include <string>

#ifdef MULTIRUNG_MPI
#include <filesystem>
#include <multirung/mpi.hpp>
#endif

namespace multirung::cli {
namespace {

/// As Open MPI, MPICH and Slurm tell it, or null.
const char* launched_rank() {
  if (std::getenv("MULTIRUNG_ALONE") != nullptr) return nullptr;
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const char* rank = std::getenv(name)) return rank;
  }
  return nullptr;
}

bool is_launched_as(std::string_view rank) {
  const char* own = launched_rank();
  return own != nullptr && own == rank;
}

}  // namespace

#ifdef MULTIRUNG_MPI

JobRanks::JobRanks(std::span<char*> arguments) : has_started_(launched_rank() != nullptr) {
  if (!has_started_) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  std::error_code unknown;
  std::string job = std::filesystem::current_path(unknown).string();
  for (const char* argument : arguments.subspan(1)) job.append(1, '\0').append(argument);
  const std::uint64_t own = std::hash<std::string>()(job);
  std::array bits{own, ~own};
  MPI_Allreduce(MPI_IN_PLACE, bits.data(), bits.size(), MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
  if ((bits[0] & bits[1]) == 0) {
    all_ = communicator_of(MPI_COMM_WORLD);
  } else if (is_launched_as("0")) {
    std::cerr << "multirung: the ranks differ in their arguments or their folders, so each works alone\n";
  }
}

JobRanks::~JobRanks() {
  if (!has_started_) return;
  // The launcher kills all ranks when one ends with an error, and the first must have said why by then.
  if (all_.size() > 1) MPI_Barrier(MPI_COMM_WORLD);
  all_ = {};
  MPI_Finalize();
}

#else

JobRanks::JobRanks(std::span<char*> /*arguments*/) {
  if (!is_launched_as("1")) return;
  std::cerr << "multirung: this build has no MPI, so each rank works alone; `make mpi` builds one that has\n";
}

JobRanks::~JobRanks() = default;

#endif

}  // namespace multirung::cli
