// LIBSVM text, tables and linear models: any bytes give a site or a model that can be used, or a refusal.
#include "fuzzing.hpp"
#include "io/site_file.hpp"

void multirung::io::fuzz(const Bytes& input) {
  constexpr Index quick_to_fit = 100;
  if (federated::LinearModel::has_signature(input.text())) {
    const auto model = federated::LinearModel::parse(input.text());
    if (federated::LinearModel::parse(model.text()).theta != model.theta) std::abort();
    static_cast<void>(model.probabilities(model.scores(decode_site("1:1", {SiteOptions::Labels::ignored}))));
    return;
  }
  const auto labels = input.size() % 2 == 0 ? SiteOptions::Labels::classes : SiteOptions::Labels::values;
  const federated::Site site = decode_site(input.text(), {labels});
  if (site.features.columns() > quick_to_fit) return;
  federated::LinearModel model;
  try {
    model = fit(split(site, 2, "label"), {}, {.max_rounds = 6}).model;
  } catch (const federated::Unfinished& error) {
    model = error.result().model;
  }
  static_cast<void>(model.evaluate(decode_site(input.text(), {labels, "", &model})));
}
