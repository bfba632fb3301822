// multirung-mgnet, to which `multirung mgnet` hands over.
#include <malloc.h>

#include <climits>

#include "cli/mgnet/common.hpp"
#include "cli/program.hpp"

int main(int argc, char** argv) {
  // Each step frees its fields and asks for the same again. If they went back to the system, every page would fault.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);

  namespace cli = multirung::cli;
  return cli::run({"multirung mgnet",
                   "Classifies images and signals with MgNet, a multigrid cycle whose kernels are learned.",
                   {cli::mgnet_train_command(), cli::mgnet_evaluate_command(), cli::mgnet_predict_command()}},
                  argc, argv);
}
