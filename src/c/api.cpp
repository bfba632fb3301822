// The C interface's entry points, where exceptions become statuses.
#include <multirung/multirung.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <sstream>
#include <string>
#include <utility>

#include "arguments.hpp"

struct multirung_solver {
  multirung::Solver solver;
  std::string description;
  multirung::Communicator ranks;
};

namespace multirung::c {
namespace {

// Of fixed size, so that recording a failure cannot itself fail.
thread_local std::array<char, 1024> error_message{};

thread_local Report latest_report;

std::string describe(const Solver& solver) {
  std::ostringstream text;
  text << solver;
  return text.str();
}

multirung_status finish(multirung_status status, const char* message) noexcept {
  std::snprintf(error_message.data(), error_message.size(), "%s", message);
  return status;
}

template <class Work>
multirung_status guarded(const Work& work) noexcept {
  try {
    work();
    return finish(MULTIRUNG_OK, "");
  } catch (const ConvergenceError& error) {
    return finish(MULTIRUNG_NOT_CONVERGED, error.what());
  } catch (const TooLargeError& error) {
    return finish(MULTIRUNG_OUT_OF_MEMORY, error.what());
  } catch (const DeviceError& error) {
    return finish(MULTIRUNG_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return finish(MULTIRUNG_OUT_OF_MEMORY, "out of memory");
  } catch (const std::invalid_argument& error) {
    return finish(MULTIRUNG_BAD_INPUT, error.what());
  } catch (const std::exception& error) {
    const bool is_cancelled = std::string_view(error.what()).ends_with(Cancelled::message);  // On another rank.
    return finish(is_cancelled ? MULTIRUNG_CANCELLED : MULTIRUNG_INTERNAL_ERROR, error.what());
  } catch (...) {
    return finish(MULTIRUNG_INTERNAL_ERROR, "unknown exception");
  }
}

void require(const void* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is null");
}

/// For a call on a solver, which ranks may share.
template <class Work>
multirung_status guarded(const multirung_solver* solver, const Work& work) noexcept {
  return guarded([&] {
    require(solver, "solver");
    solver->ranks.together(std::cref(work));
  });
}

template <class Struct>
Struct or_default(const Struct* given) {
  return given ? *given : Struct{};
}

void create(const multirung_problem* problem, const multirung_block& block, const Communicator& ranks,
            const multirung_setup_options* options, multirung_solver** solver) {
  ranks.together([&] {
    require(solver, "solver");
    require(problem, "problem");
    Problem converted = convert(*problem);
    converted.block = {ranks, Shape(std::span(block.start, problem->rank))};
    Solver made(converted, convert(or_default(options)));
    std::string description = describe(made);
    *solver = new multirung_solver{std::move(made), std::move(description), ranks};
  });
}

void publish(const Report& report, multirung_report* destination) {
  if (destination == nullptr) return;
  thread_local std::string profile;
  profile = to_string(report.profile);
  *destination = {.reason = to_string(report.reason).data(),
                  .iterations = report.iterations,
                  .residual = report.residual,
                  .error_estimate = report.error_estimate,
                  .history = report.history.data(),
                  .history_length = static_cast<int>(report.history.size()),
                  .sealed_regions = report.sealed_regions,
                  .removed_imbalance = report.removed_imbalance,
                  .setup_seconds = report.setup_seconds,
                  .solve_seconds = report.solve_seconds,
                  .fallback = report.fallback.c_str(),
                  .profile = profile.c_str()};
}

}  // namespace
}  // namespace multirung::c

namespace c = multirung::c;

const char* multirung_error_message() { return c::error_message.data(); }

const char* multirung_version() { return multirung::version().data(); }

const char* multirung_instruction_set() {
  const char* name = "";
  c::guarded([&] { name = multirung::instruction_set().data(); });
  return name;
}

multirung_status multirung_solver_create(const multirung_problem* problem, const multirung_setup_options* options,
                                         multirung_solver** solver) {
  if (solver != nullptr) *solver = nullptr;
  return c::guarded([&] { c::create(problem, {}, {}, options, solver); });
}

multirung_status multirung_solver_create_for_block(const multirung_problem* problem, const multirung_block* block,
                                                   const multirung_setup_options* options, multirung_solver** solver) {
  if (solver != nullptr) *solver = nullptr;
  return c::guarded([&] {
    c::require(block, "block");
    c::create(problem, *block, multirung::Communicator::from_mpi(block->communicator), options, solver);
  });
}

void multirung_set_cuda_stream(void* stream) {
  thread_local std::optional<multirung::StreamScope> scope;
  scope.emplace(stream);
}

void multirung_solver_destroy(multirung_solver* solver) { delete solver; }

multirung_status multirung_solver_solve(const multirung_solver* solver, const multirung_sources* sources,
                                        const multirung_solve_options* options, double* u, multirung_report* report) {
  return c::guarded(solver, [&] {
    c::require(u, "u");
    const multirung::Shape& grid = solver->solver.shape();
    // A monitor may start a solve of its own, so the thread's report is only borrowed.
    multirung::Report own = std::move(c::latest_report);
    try {
      solver->solver.solve_into(std::span(u, grid.count()), c::convert(c::or_default(sources), grid),
                                c::convert(c::or_default(options)), own);
    } catch (const multirung::ConvergenceError& error) {
      c::publish(c::latest_report = static_cast<const multirung::Report&>(error.result()), report);
      throw;
    }
    c::publish(c::latest_report = std::move(own), report);
  });
}

const char* multirung_warning() { return c::latest_report.warning.c_str(); }

multirung_status multirung_solver_precondition(const multirung_solver* solver, const double* r, double* z) {
  return c::guarded(solver, [&] {
    c::require(r, "r");
    c::require(z, "z");
    const multirung::Shape& grid = solver->solver.shape();
    solver->solver.precondition({r, grid}, std::span(z, grid.count()));
  });
}

multirung_status multirung_solver_update(multirung_solver* solver, const multirung_problem* problem) {
  return c::guarded(solver, [&] {
    c::require(problem, "problem");
    solver->solver.update(c::changes_to(c::convert(*problem), solver->solver.shape()));
    solver->description = c::describe(solver->solver);
  });
}

multirung_status multirung_solver_flux(const multirung_solver* solver, const double* u, double* const* faces,
                                       double (*sides)[2]) {
  return c::guarded(solver, [&] {
    c::require(u, "u");
    const multirung::Flux flux = solver->solver.flux({u, solver->solver.shape()});
    for (int axis = 0; axis < flux.shape.rank(); ++axis) {
      if (faces != nullptr && faces[axis] != nullptr) std::ranges::copy(flux.faces[axis], faces[axis]);
      if (sides != nullptr) std::ranges::copy(flux.sides[axis], sides[axis]);
    }
  });
}

const char* multirung_solver_describe(const multirung_solver* solver) {
  return solver ? solver->description.c_str() : "";
}
