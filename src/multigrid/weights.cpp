#include "multigrid/weights.hpp"

#include <stdexcept>
#include <string>
#include <cstdlib>
#include <sstream>

namespace multirung {
static std::vector<float> env(const char* name, std::vector<float> d){ const char* s=getenv(name); if(!s) return d; std::istringstream in(s); d.clear(); for(float x; in>>x;) d.push_back(x); return d;}
CycleWeights CycleWeights::named(std::string_view model) {
  if (!model.empty() && model != "classical") {
    throw std::invalid_argument("model is '" + std::string(model) + "'; use \"classical\", or leave it out");
  }
  const std::vector<float> two_sweeps(4, 1.15F);
  return {.finest = {env("FB",two_sweeps), env("FA",env("FB",two_sweeps))}, .grid = {env("CB",two_sweeps), env("CA",env("CB",two_sweeps))}, .line = {two_sweeps, two_sweeps, 1, true}, .graph = {env("GB",{1}), env("GA",env("GB",{1}))}};
}

}  // namespace multirung
