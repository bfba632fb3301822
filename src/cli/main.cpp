// multirung
#include "cli/program.hpp"

int main(int argc, char** argv) {
  namespace cli = multirung::cli;
  return cli::run(
      {"multirung",
       "Solves -div(k grad u) + c u = f on masked grids, by multigrid.",
       {cli::solve_command(), cli::heat_command(), cli::tortuosity_command(), cli::matrix_command(),
        cli::example_command(), cli::train_command(), cli::certify_command(), cli::analyse_command(),
        cli::reproduce_command()},
       {{"mgnet", "Classify images or signals with MgNet",
         "It needs LibTorch. In the sources, run `make mgnet`, or give CMake -DMULTIRUNG_MGNET=ON; see "
         "docs/mgnet.md"}},
       {{"federate",
         "Fit a linear model to rows that stay at several sites",
         {cli::federate_fit_command(), cli::federate_predict_command(), cli::federate_evaluate_command()}}}},
      argc, argv);
}
