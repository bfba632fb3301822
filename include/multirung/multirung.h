/* The C interface, for -div(k grad u) + c u = f on a Cartesian grid.
 *
 * A struct member left at zero takes its default, and so does a null pointer to options or sources. */
#ifndef MULTIRUNG_H
#define MULTIRUNG_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum multirung_status {
  MULTIRUNG_OK,
  MULTIRUNG_NOT_CONVERGED, /* The last iterate and the report have been written. */
  MULTIRUNG_BAD_INPUT,
  MULTIRUNG_OUT_OF_MEMORY,
  MULTIRUNG_CANCELLED, /* By the monitor. */
  MULTIRUNG_INTERNAL_ERROR,
  MULTIRUNG_DEVICE_ERROR /* The GPU cannot be used, or has failed. */
} multirung_status;

/* Why this thread's latest call that returned a status failed, or "" if it succeeded. Valid until the next one. */
const char* multirung_error_message(void);

/* The library's version, such as "0.1.0". */
const char* multirung_version(void);

/* The vector instructions in use: "avx512", "avx2" or "portable"; "" and an error message if MULTIRUNG_SIMD is bad. */
const char* multirung_instruction_set(void);

enum multirung_type {
  MULTIRUNG_FLOAT64,
  MULTIRUNG_FLOAT32,
  MULTIRUNG_BOOL,
  MULTIRUNG_INT8,
  MULTIRUNG_UINT8,
  MULTIRUNG_INT16,
  MULTIRUNG_UINT16,
  MULTIRUNG_INT32,
  MULTIRUNG_UINT32,
  MULTIRUNG_INT64,
  MULTIRUNG_UINT64
};

/* An array, whose shape follows from its role, or a constant. It is read only during the call it is passed to. */
typedef struct multirung_field {
  const void* data;     /* Null for a constant. */
  int type;             /* A multirung_type. */
  ptrdiff_t strides[3]; /* In bytes, one for each axis of the grid. All zero: contiguous, in C order. */
  double constant;
} multirung_field;

enum multirung_cell_kind { MULTIRUNG_VOID, MULTIRUNG_FREE, MULTIRUNG_FIXED };

enum multirung_condition_kind {
  MULTIRUNG_NEUMANN,   /* k du/dn = value, with n the outward normal. */
  MULTIRUNG_DIRICHLET, /* u = value. */
  MULTIRUNG_ROBIN,     /* k du/dn = h (value - u). */
  MULTIRUNG_PERIODIC   /* Must hold for both sides of the axis. */
};

/* Acts on the outer faces of one side. Its arrays have the grid's shape, with length 1 along the side's axis. */
typedef struct multirung_condition {
  int kind; /* A multirung_condition_kind. */
  multirung_field value;
  multirung_field h;
} multirung_condition;

typedef struct multirung_problem {
  int rank; /* 1, 2 or 3. */
  ptrdiff_t shape[3];
  const multirung_field* cells; /* A multirung_cell_kind for each cell. Default: all free. */
  /* Give at most one of the next three. Default: k = 1. */
  const multirung_field* k;          /* At the cell centres. */
  const multirung_field* k_per_axis; /* `rank` fields at the cell centres. */
  const multirung_field* faces;      /* `rank` fields, each one longer than the grid along its own axis. */
  multirung_field c;
  const double* spacing;           /* `rank` cell sizes. Default: 1. */
  multirung_condition sides[3][2]; /* The low and the high side of each axis. Default: insulating. */
} multirung_problem;

typedef struct multirung_sources {
  multirung_field f;
  multirung_field value;        /* u in the fixed cells. */
  const multirung_field* guess; /* Where the iteration starts. Default: 0. */
} multirung_sources;

/* Called often on the calling thread. Returning anything but 0 cancels the work. */
typedef int (*multirung_monitor)(void* context, int iteration, double residual);

typedef struct multirung_setup_options {
  int threads;        /* Default: OpenMP's. The answer has the same bits at every count. */
  const char* method; /* Default: "auto". */
  const char* model;  /* A name, such as "classical", or the path of a model file. */
  const char* device; /* "cpu", the default, "cuda" or "cuda:N". With a GPU, any array may lie on it. */
  multirung_monitor monitor;
  void* monitor_context;
} multirung_setup_options;

typedef struct multirung_solve_options {
  double tol;           /* The bound on the relative residual. Default: 1e-8. */
  int max_iterations;   /* Default: 1000 for a multigrid cycle. */
  int remove_imbalance; /* If not 0, a sealed region's mean source is subtracted, where by default it is refused. */
  multirung_monitor monitor;
  void* monitor_context;
} multirung_solve_options;

/* What it points to is valid until this thread's next solve. */
typedef struct multirung_report {
  const char* reason; /* "converged", "rounding-floor", "max-iterations" or "stalled". */
  int iterations;
  double residual;       /* |b - A u| / |b| over the free cells. */
  double error_estimate; /* Of |u - exact| / |u|, where `exact` solves the discrete system. */
  const double* history; /* The relative residual at the start and after each iteration. */
  int history_length;
  ptrdiff_t sealed_regions;
  double removed_imbalance;
  double setup_seconds;
  double solve_seconds;
  const char* fallback; /* "", or why the classical cycle took over from the chosen method or model. */
  const char* profile;  /* A table of the time by level and operation. */
} multirung_report;

/* A problem, set up once for any number of solves. Threads may share one; their solves take turns. */
typedef struct multirung_solver multirung_solver;

/* Sets `*solver` to a new solver, or to null on failure. */
multirung_status multirung_solver_create(const multirung_problem* problem, const multirung_setup_options* options,
                                         multirung_solver** solver);

/* Says that a problem's shape and arrays are one rank's block of a larger grid. Its sides are the whole grid's. */
typedef struct multirung_block {
  int communicator;   /* As MPI_Comm_c2f gives it, or as Fortran has it. */
  ptrdiff_t start[3]; /* The place in the whole grid of the block's first cell. */
} multirung_block;

/* The same, in a build with MPI. Every rank must make this call and each later one on the solver, and if one fails
 * then all do. The blocks must be those that cuts along each axis leave, of any sizes. */
multirung_status multirung_solver_create_for_block(const multirung_problem* problem, const multirung_block* block,
                                                   const multirung_setup_options* options, multirung_solver** solver);

/* From now on this thread's calls queue their work on a cudaStream_t. Null stands for the default stream. */
void multirung_set_cuda_stream(void* stream);

/* Does nothing if `solver` is null. */
void multirung_solver_destroy(multirung_solver* solver);

/* Writes the answer to `u`, one double a cell in C order. The sources may view it. `report` may be null. */
multirung_status multirung_solver_solve(const multirung_solver* solver, const multirung_sources* sources,
                                        const multirung_solve_options* options, double* u, multirung_report* report);

/* z = B r, for a Krylov method of the caller's. B is one multigrid cycle: linear, symmetric, and near the inverse of A.
 * Both have a double for each cell, in C order. */
multirung_status multirung_solver_precondition(const multirung_solver* solver, const double* r, double* z);

/* Gives the solver another problem of the same shape, in the same memory. On failure the problem is as it was. */
multirung_status multirung_solver_update(multirung_solver* solver, const multirung_problem* problem);

/* For an answer `u`, writes -k du/dx on the faces across each axis to `faces[axis]`, in C order and one longer than the
 * grid along that axis, and the flow into the grid through each side to `sides[axis][end]`. Either may be null. */
multirung_status multirung_solver_flux(const multirung_solver* solver, const double* u, double* const* faces,
                                       double (*sides)[2]);

/* Of this thread's latest solve: "", or why c may put the answer far from that on a finer grid. */
const char* multirung_warning(void);

/* A table of the solver's levels, valid until it is updated or destroyed; "" if `solver` is null. */
const char* multirung_solver_describe(const multirung_solver* solver);

#ifdef __cplusplus
}
#endif

#endif
