/* multirung's cycle as the preconditioner of PETSc's conjugate gradients, for -div(k grad u) = f on a DMDA.
 *
 *     mpirun -n 4 petsc_dmda -da_grid_x 96 -da_grid_y 80 -da_grid_z 64 -ksp_monitor
 *
 * PETSc assembles the matrix and a right side with a known answer. The program fails unless it finds that answer. */
#include <multirung/multirung.h>
#include <petscdmda.h>
#include <petscksp.h>

/* Balls that conduct a thousand times better than what is round them. */
static double conductivity(MatStencil cell) {
  return sin(0.3 * cell.i) * sin(0.4 * cell.j) * sin(0.5 * cell.k) > 0.3 ? 1000 : 1;
}

/* A face takes the harmonic mean. The sides, half a cell from the centres, are held at 0. */
static PetscErrorCode set_row(Mat A, const DMDALocalInfo* grid, MatStencil cell) {
  const double k = conductivity(cell);
  MatStencil columns[7] = {cell};
  PetscScalar row[7] = {0};
  PetscInt count = 1;
  for (int face = 0; face < 6; ++face) {
    MatStencil other = cell;
    PetscInt* place = face < 2 ? &other.i : face < 4 ? &other.j : &other.k;
    *place += face % 2 * 2 - 1;
    if (*place < 0 || *place == (face < 2 ? grid->mx : face < 4 ? grid->my : grid->mz)) {
      row[0] += 2 * k;
      continue;
    }
    const double g = 2 * k * conductivity(other) / (k + conductivity(other));
    row[0] += g;
    row[count] = -g;
    columns[count++] = other;
  }
  return MatSetValuesStencil(A, 1, &cell, count, columns, row, INSERT_VALUES);
}

/* Fills in the matrix, and gives multirung the same problem. PETSc's x runs fastest, so it is the last axis. */
static PetscErrorCode set_up(DM da, Mat A, multirung_solver** solver) {
  DMDALocalInfo grid;
  double* k = nullptr;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(PetscMalloc1(grid.xm * grid.ym * grid.zm, &k));
  for (PetscInt at = 0; at < grid.xm * grid.ym * grid.zm; ++at) {
    const MatStencil cell = {grid.zs + at / grid.xm / grid.ym, grid.ys + at / grid.xm % grid.ym, grid.xs + at % grid.xm,
                             0};
    k[at] = conductivity(cell);
    PetscCall(set_row(A, &grid, cell));
  }

  const multirung_field in_cells = {.data = k};
  multirung_problem problem = {.rank = 3, .shape = {grid.zm, grid.ym, grid.xm}, .k = &in_cells};
  for (int side = 0; side < 6; ++side) problem.sides[side / 2][side % 2].kind = MULTIRUNG_DIRICHLET;
  const multirung_block block = {MPI_Comm_c2f(PETSC_COMM_WORLD), {grid.zs, grid.ys, grid.xs}};
  if (multirung_solver_create_for_block(&problem, &block, nullptr, solver) != MULTIRUNG_OK) {
    SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_LIB, "%s", multirung_error_message());
  }
  return PetscFree(k);
}

static PetscErrorCode apply_cycle(PC pc, Vec r, Vec z) {
  multirung_solver* solver = nullptr;
  const PetscScalar* residual = nullptr;
  PetscScalar* correction = nullptr;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(VecGetArrayRead(r, &residual));
  PetscCall(VecGetArrayWrite(z, &correction));
  if (multirung_solver_precondition(solver, residual, correction) != MULTIRUNG_OK) {
    SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_LIB, "%s", multirung_error_message());
  }
  PetscCall(VecRestoreArrayWrite(z, &correction));
  return VecRestoreArrayRead(r, &residual);
}

static PetscErrorCode make_krylov(Mat A, multirung_solver* solver, KSP* ksp) {
  PC pc = nullptr;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPSetTolerances(*ksp, 1e-9, PETSC_DEFAULT, PETSC_DEFAULT, 40));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, solver));
  PetscCall(PCShellSetApply(pc, apply_cycle));
  return KSPSetFromOptions(*ksp);
}

static PetscErrorCode find_known_answer(KSP ksp, Mat A, PetscReal* error) {
  Vec known = nullptr;
  Vec u = nullptr;
  PetscInt iterations = 0;
  PetscCall(MatCreateVecs(A, &known, &u));
  PetscCall(VecSetRandom(known, nullptr));
  PetscCall(MatMult(A, known, u));
  PetscCall(KSPSolve(ksp, u, u));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecAXPY(u, -1, known));
  PetscCall(VecNorm(u, NORM_INFINITY, error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations, largest error %.1e\n", (int)iterations, *error));
  PetscCall(VecDestroy(&u));
  return VecDestroy(&known);
}

int main(int argc, char** argv) {
  DM da = nullptr;
  Mat A = nullptr;
  KSP ksp = nullptr;
  multirung_solver* solver = nullptr;
  PetscReal error = 0;
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 45,
                         40, 35, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, nullptr, nullptr, nullptr, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(set_up(da, A, &solver));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(make_krylov(A, solver, &ksp));
  PetscCall(find_known_answer(ksp, A, &error));

  multirung_solver_destroy(solver);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&da));
  PetscCall(PetscFinalize());
  return error < 1e-6 ? 0 : 1;
}
