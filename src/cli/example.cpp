// multirung example
#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/gallery.hpp"
#include "cli/heat_job.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;

void list_examples(Console& console) {
  for (const Showcase& example : gallery()) {
    console.say(fmt::format("{:<12}{}", example.name, example.summary));
    console.json()["examples"][std::string(example.name)] = example.summary;
  }
}

const Showcase& find_example(std::string_view name) {
  std::string names;
  for (const Showcase& example : gallery()) {
    if (example.name == name) return example;
    names += (names.empty() ? "" : ", ") + std::string(example.name);
  }
  io::refuse("no example is named '{}'; there are {}", name, names);
}

/// Writes whichever of the example's files are missing, and returns the path of the problem file.
fs::path write_example(const Showcase& example, const fs::path& folder, Console& console) {
  fs::path problem = folder / fmt::format("{}.toml", example.name);
  // Until there is a problem file that names them as its outputs, these can only be the user's own.
  for (const std::string_view extension : {".png", ".vti", ".pvd"}) {
    const fs::path output = fs::path(problem).replace_extension(extension);
    if (!exists(problem) && exists(output)) {
      io::refuse("{} exists and would be replaced; move it, or choose another --directory", output.string());
    }
  }
  std::error_code error;
  if (!folder.empty()) create_directories(folder, error);
  if (error) io::refuse("cannot make the folder {}: {}", folder.string(), error.message());

  const auto provide = [&](const fs::path& path, const auto& write) {
    const bool kept = exists(path);
    if (!kept) write(path);
    console.say((kept ? "using the existing " : "wrote ") + path.string());
  };
  provide(problem, [&](const fs::path& path) { io::write_file(path, {example.problem}); });
  if (example.draw != nullptr) provide(folder / example.image, example.draw);
  console.json()["problem"] = problem.string();
  return problem;
}

class RunExample : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "example"; }
  [[nodiscard]] std::string summary() const override { return "Write a built-in problem file and solve it"; }

  std::vector<Option> options() override {
    return job_.options({{"name", "NAME", "The example; leave it out to list them", &name_},
                         {"--directory", "FOLDER", "Where its files go (default: here)", &folder_}});
  }

  void run(Context& context) override {
    if (!name_) return list_examples(context.console);
    const Showcase& example = find_example(*name_);
    const fs::path problem = write_example(example, folder_.value_or(""), context.console);
    example.is_transient ? HeatJob(job_).run(problem, context) : job_.run(problem, context);
  }

 private:
  std::optional<std::string> name_;
  std::optional<std::string> folder_;
  SolveJob job_;
};

}  // namespace

std::unique_ptr<Command> example_command() { return std::make_unique<RunExample>(); }

}  // namespace multirung::cli
