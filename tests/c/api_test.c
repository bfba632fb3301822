/* The C interface, from C. It needs no test library, so that it also runs cross-compiled under an emulator. */
#include <math.h>
#include <multirung/multirung.h>
#include <stdio.h>
#include <string.h>

static int passed, failed;

static void check(int holds, const char* claim, int line) {
  ++*(holds ? &passed : &failed);
  if (!holds) fprintf(stderr, "line %d: %s (latest message: %s)\n", line, claim, multirung_error_message());
}

#define CHECK(claim) check(claim, #claim, __LINE__)

static int message_has(const char* text) { return strstr(multirung_error_message(), text) != nullptr; }

static multirung_status solve(const multirung_problem* problem, const multirung_sources* sources,
                              const multirung_solve_options* options, double* u, multirung_report* report) {
  multirung_solver* solver = nullptr;
  multirung_status status = multirung_solver_create(problem, nullptr, &solver);
  if (status == MULTIRUNG_OK) status = multirung_solver_solve(solver, sources, options, u, report);
  multirung_solver_destroy(solver);
  return status;
}

static int near(const double* u, const double* expected, int count) {
  for (int i = 0; i < count; ++i) {
    if (!(fabs(u[i] - expected[i]) < 1e-6)) return 0;
  }
  return 1;
}

/* Large enough for several levels and for whole vectors in each row. */
enum { NZ = 21, NY = 30, NX = 67, CELLS = NZ * NY * NX };
static const multirung_problem box = {
    .rank = 3,
    .shape = {NZ, NY, NX},
    .sides = {{{.kind = MULTIRUNG_DIRICHLET}, {.kind = MULTIRUNG_DIRICHLET}},
              {{.kind = MULTIRUNG_PERIODIC}, {.kind = MULTIRUNG_PERIODIC}}},
};
static const multirung_sources unit_source = {.f = {.constant = 1}};
static double answer[CELLS];

static void an_eigenvector_is_divided_by_its_eigenvalue(void) {
  static double mode[CELLS], expected[CELLS];
  const double pi = acos(-1), waves[3] = {pi / NZ, 2 * pi / NY, 3 * pi / NX}, spacing[3] = {1, 2, 1.5};
  const multirung_field k[3] = {{.constant = 2}, {.constant = 3}, {.constant = 4}};
  multirung_problem problem = box;
  problem.k_per_axis = k;
  problem.spacing = spacing;
  problem.c.constant = 0.01;
  double eigenvalue = problem.c.constant;
  for (int axis = 0; axis < 3; ++axis)
    eigenvalue += k[axis].constant * pow(2 * sin(waves[axis] / 2) / spacing[axis], 2);
  for (int i = 0; i < CELLS; ++i) {
    const int z = i / (NY * NX), y = i / NX % NY, x = i % NX;
    mode[i] = sin(waves[0] * (z + 0.5)) * sin(waves[1] * y) * cos(waves[2] * (x + 0.5));
    expected[i] = mode[i] / eigenvalue;
  }

  const multirung_field guess = {.data = answer};
  multirung_sources sources = {.f = {.data = mode}};
  multirung_report report = {};
  CHECK(solve(&problem, &sources, &(multirung_solve_options){.tol = 1e-10}, answer, &report) == MULTIRUNG_OK);
  CHECK(near(answer, expected, CELLS));
  CHECK(report.reason && strcmp(report.reason, "converged") == 0 && report.residual <= 1e-10);
  CHECK(report.history && report.history_length == report.iterations + 1 && fabs(report.history[0] - 1) < 1e-6);
  CHECK(report.profile && strlen(report.profile) > 0);

  sources.guess = &guess;
  CHECK(solve(&problem, &sources, nullptr, answer, &report) == MULTIRUNG_OK && report.iterations == 0);
}

static void a_layered_box_has_a_piecewise_linear_answer(void) {
  static float k[CELLS];
  static double expected[CELLS];
  const multirung_field field = {.data = k, .type = MULTIRUNG_FLOAT32};
  multirung_problem problem = box;
  problem.k = &field;
  problem.sides[0][1] = (multirung_condition){.kind = MULTIRUNG_NEUMANN, .value = {.constant = 0.1}};
  for (int i = 0; i < CELLS; ++i) {
    const int z = i / (NY * NX);
    k[i] = z < 10 ? 1 : 8;
    expected[i] = 0.1 * (z < 10 ? z + 0.5 : 10 + (z - 9.5) / 8);
  }
  CHECK(solve(&problem, nullptr, nullptr, answer, nullptr) == MULTIRUNG_OK && near(answer, expected, CELLS));
}

static void fortran_order_is_read_through_strides(void) {
  /* As rows, {2, 1, 1, 2} over {0, 0, 0, 0}. */
  const unsigned char kinds[] = {2, 0, 1, 0, 1, 0, 2, 0};
  const int values[] = {3, -1, -1, -1, -1, -1, 9, -1};
  const multirung_field cells = {.data = kinds, .type = MULTIRUNG_UINT8, .strides = {1, 2}};
  const multirung_problem problem = {.rank = 2, .shape = {2, 4}, .cells = &cells};
  const multirung_sources sources = {
      .value = {.data = values, .type = MULTIRUNG_INT32, .strides = {sizeof(int), 2 * sizeof(int)}}};
  CHECK(solve(&problem, &sources, nullptr, answer, nullptr) == MULTIRUNG_OK);
  CHECK(near(answer, (const double[]){3, 5, 7, 9, 0, 0, 0, 0}, 8));
}

static void faces_and_a_robin_side_act_in_series(void) {
  /* The resistances are 0.5 / 1, 1 / 2, and 0.5 / 0.25 + 1 / h: 4 in all, under a drop of 8. */
  const double conductivity[] = {1, 2, 0.25}, ambient[] = {8};
  const multirung_field faces = {.data = conductivity};
  const multirung_problem problem = {
      .rank = 1,
      .shape = {2},
      .faces = &faces,
      .sides = {{{.kind = MULTIRUNG_DIRICHLET},
                 {.kind = MULTIRUNG_ROBIN, .value = {.data = ambient}, .h = {.constant = 1}}}},
  };
  CHECK(solve(&problem, nullptr, nullptr, answer, nullptr) == MULTIRUNG_OK && near(answer, (const double[]){1, 2}, 2));
}

static void an_imbalance_is_refused_or_removed(void) {
  const multirung_problem sealed = {.rank = 1, .shape = {2}};
  const multirung_sources sources = {.f = {.data = (const double[]){2, 0}}};
  multirung_report report = {};
  CHECK(solve(&sealed, &sources, nullptr, answer, nullptr) == MULTIRUNG_BAD_INPUT && message_has("imbalance"));
  CHECK(solve(&sealed, &sources, &(multirung_solve_options){.remove_imbalance = 1}, answer, &report) == MULTIRUNG_OK);
  CHECK(near(answer, (const double[]){0.5, -0.5}, 2) && report.sealed_regions == 1 && report.removed_imbalance > 0.99);
  CHECK(strlen(multirung_error_message()) == 0);
}

static int stop_at(void* last, int iteration, double residual) { return iteration >= *(int*)last && residual > 0; }

static void a_solve_that_falls_short_says_why(void) {
  multirung_report report = {};
  const multirung_solve_options one_step = {.tol = 1e-12, .max_iterations = 1};
  answer[0] = NAN;
  CHECK(solve(&box, &unit_source, &one_step, answer, &report) == MULTIRUNG_NOT_CONVERGED);
  CHECK(report.reason && strcmp(report.reason, "max-iterations") == 0 && report.iterations == 1 && answer[0] > 0);

  int last = 1;
  const multirung_solve_options watched = {.monitor = stop_at, .monitor_context = &last};
  CHECK(solve(&box, &unit_source, &watched, answer, nullptr) == MULTIRUNG_CANCELLED);
  last = 1000;
  CHECK(solve(&box, &unit_source, &watched, answer, nullptr) == MULTIRUNG_OK);
}

static int is_refused(multirung_problem problem, const char* named) {
  return solve(&problem, nullptr, nullptr, answer, nullptr) == MULTIRUNG_BAD_INPUT && message_has(named);
}

static void bad_input_is_a_status(void) {
  const multirung_field one = {.constant = 1};
  CHECK(is_refused((multirung_problem){.rank = 0}, "rank"));
  CHECK(is_refused((multirung_problem){.rank = 4}, "rank"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {-2}}, "shape"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {2}, .c = {.data = answer, .type = 99}}, "type"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {2}, .sides = {{{.kind = 9}}}}, "sides[0][0]"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {2}, .spacing = (const double[]){0}}, "spacing"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {2}, .k = &one, .k_per_axis = &one}, "k_per_axis"));
  CHECK(is_refused((multirung_problem){.rank = 1, .shape = {2}, .k = &one, .faces = &one}, "faces"));
  CHECK(solve(nullptr, nullptr, nullptr, answer, nullptr) == MULTIRUNG_BAD_INPUT && message_has("problem"));
  CHECK(solve(&box, nullptr, nullptr, nullptr, nullptr) == MULTIRUNG_BAD_INPUT && message_has("u is null"));
  CHECK(multirung_solver_create(&box, nullptr, nullptr) == MULTIRUNG_BAD_INPUT);
  CHECK(multirung_solver_solve(nullptr, nullptr, nullptr, answer, nullptr) == MULTIRUNG_BAD_INPUT);
  const multirung_problem huge = {.rank = 3, .shape = {100000, 100000, 100000}};
  CHECK(solve(&huge, nullptr, nullptr, answer, nullptr) == MULTIRUNG_OUT_OF_MEMORY);
}

static void a_solver_takes_options_and_lists_its_levels(void) {
  multirung_solver* solver = nullptr;
  CHECK(multirung_solver_create(&box, &(multirung_setup_options){.method = "magic"}, &solver) == MULTIRUNG_BAD_INPUT);
  CHECK(solver == nullptr && message_has("magic"));
  const multirung_setup_options options = {.threads = 2, .model = "classical", .device = "cpu"};
  CHECK(multirung_solver_create(&box, &options, &solver) == MULTIRUNG_OK);
  CHECK(strstr(multirung_solver_describe(solver), "grid") != nullptr);
  multirung_solver_destroy(solver);
}

static void an_update_changes_the_flux(void) {
  const multirung_field k = {.constant = 3};
  multirung_problem rod = {
      .rank = 1, .shape = {4}, .k = &k, .sides = {{{.kind = MULTIRUNG_DIRICHLET}, {.kind = MULTIRUNG_DIRICHLET}}}};
  multirung_solver* solver = nullptr;
  double u[4], faces[5], sides[1][2];
  CHECK(multirung_solver_create(&rod, nullptr, &solver) == MULTIRUNG_OK);
  rod.k = nullptr;
  rod.sides[0][0].value.constant = 8;
  CHECK(multirung_solver_update(solver, &rod) == MULTIRUNG_OK);
  rod.shape[0] = 5;
  CHECK(multirung_solver_update(solver, &rod) == MULTIRUNG_BAD_INPUT && message_has("shape"));
  CHECK(multirung_solver_solve(solver, nullptr, nullptr, u, nullptr) == MULTIRUNG_OK && *multirung_warning() == 0);
  CHECK(multirung_solver_flux(solver, u, (double*[]){faces}, sides) == MULTIRUNG_OK);
  CHECK(near(faces, (double[]){2, 2, 2, 2, 2}, 5) && near(sides[0], (double[]){2, -2}, 2));
  multirung_solver_destroy(solver);
}

/* An argument names the instruction set that the library must have chosen. */
int main(int argc, char** argv) {
  an_eigenvector_is_divided_by_its_eigenvalue();
  a_layered_box_has_a_piecewise_linear_answer();
  fortran_order_is_read_through_strides();
  faces_and_a_robin_side_act_in_series();
  an_imbalance_is_refused_or_removed();
  a_solve_that_falls_short_says_why();
  bad_input_is_a_status();
  a_solver_takes_options_and_lists_its_levels();
  an_update_changes_the_flux();
  if (argc > 1) CHECK(strcmp(multirung_instruction_set(), argv[1]) == 0);
  printf("multirung %s on %s\n", multirung_version(), multirung_instruction_set());
  printf("%d passed, %d failed\n", passed, failed);
  return failed != 0;
}
