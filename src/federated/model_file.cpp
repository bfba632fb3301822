// The model file of docs/federated.md: keys in a fixed order, each with its values.
#include "federated/model_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>

#include "federated/losses.hpp"

namespace multirung::federated {
namespace {

constexpr std::string_view linear_signature = "multirung-linear-model";
constexpr int linear_version = 1;

/// With the fewest digits that read back as the same number.
std::string shortest(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string counted(const Strings& names) {
  std::ostringstream text;
  text << names.size();
  for (const std::string& name : names) text << ' ' << std::quoted(name);
  return text.str();
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

class ModelReader {
 public:
  explicit ModelReader(std::string_view text) : in_(std::string(text)) {}

  [[noreturn]] void expected(std::string_view what) {
    in_.clear();
    const std::string_view read = in_.view().substr(0, in_.tellg());
    refuse("line ", std::ranges::count(read, '\n') + 1, ": expected ", what);
  }

  std::string word() {
    std::string found;
    if (!(in_ >> std::quoted(found))) expected("more; the file is cut short");
    return found;
  }

  ModelReader& key(std::string_view name) {
    if (word() != name) expected(sentence("'", name, "'"));
    return *this;
  }

  std::string one_of(const Strings& choices) {
    std::string found = word();
    if (!std::ranges::contains(choices, found)) expected(sentence("a word such as '", choices[0], "'"));
    return found;
  }

  template <class T>
  T number(double least) {
    const std::string found = word();
    T value{};
    const auto [end, error] = std::from_chars(found.data(), found.data() + found.size(), value);
    const bool is_whole_word = error == std::errc{} && end == found.data() + found.size();
    if (!is_whole_word || !std::isfinite(value) || value < least) expected(least == 0 ? "a number from 0" : "a number");
    return value;
  }

  Strings names() {
    Strings all;
    for (int count = number<int>(0); count > 0; --count) all.push_back(word());
    return all;
  }

  LinearModel schema() {
    LinearModel model;
    model.label_type = key("label-type").one_of({"text", "number", "boolean"});
    model.label_column = key("label-column").word();
    model.classes = key("classes").names();
    const std::string first = key("first-index").one_of({"none", "0", "1"});
    if (first != "none") model.first_index = std::stoi(first);
    model.features = key("features").number<int>(0);
    model.feature_names = key("names").names();
    if (!model.feature_names.empty() && std::ssize(model.feature_names) != model.features) {
      expected("a name for each feature");
    }
    return model;
  }

 private:
  std::istringstream in_;
};

}  // namespace

std::string schema_text(const Schema& schema, Index features) {
  return sentence("label-type ", schema.label_type, "\nlabel-column ", std::quoted(schema.label_column), "\nclasses ",
                  counted(schema.classes), "\nfirst-index ",
                  schema.first_index ? std::to_string(*schema.first_index) : "none", "\nfeatures ",
                  std::to_string(features), "\nnames ", counted(schema.feature_names), '\n');
}

LinearModel parse_schema(const std::string& text) { return ModelReader(text).schema(); }

bool LinearModel::has_signature(std::string_view text) {
  return without_byte_order_mark(text).starts_with(linear_signature);
}

LinearModel LinearModel::parse(std::string_view text) {
  if (!has_signature(text))
    refuse("it is not a federated model, which is text that starts with '", linear_signature, "'");
  ModelReader reader(without_byte_order_mark(text));
  if (const int version = reader.key(linear_signature).number<int>(0); version != linear_version) {
    refuse("it has version ", version, " of the format, and this multirung reads version ", linear_version);
  }
  LinearModel model = reader.schema();
  model.loss = reader.key("loss").one_of({"logistic", "softmax", "squares", "hinge"});
  const Index classes = std::ssize(model.classes);
  if (model.loss == "squares" ? classes > 0 : model.loss == "logistic" ? classes != 2 : classes < 2) {
    reader.expected("a loss that suits the classes");
  }
  model.l2 = reader.key("l2").number<double>(0);
  model.has_intercept = reader.key("intercept").one_of({"yes", "no"}) == "yes";
  model.converged = reader.key("converged").one_of({"yes", "no"}) == "yes";
  for (Index output = 0; output < model.outputs(); ++output) {
    reader.key("theta");
    for (Index k = model.has_intercept ? -1 : 0; k < model.features; ++k) {
      model.theta.push_back(reader.number<double>(-INFINITY));
    }
  }
  reader.key("end");
  return model;
}

std::string LinearModel::text() const {
  std::string text =
      sentence(linear_signature, ' ', linear_version, '\n', schema_text(*this, features), "loss ", loss, "\nl2 ",
               shortest(l2), "\nintercept ", has_intercept ? "yes" : "no", "\nconverged ", converged ? "yes" : "no");
  const std::size_t width = theta.size() / outputs();
  for (std::size_t k = 0; k < theta.size(); ++k)
    text.append(k % width == 0 ? "\ntheta " : " ").append(shortest(theta[k]));
  return text + "\nend\n";
}

}  // namespace multirung::federated
