#include "io/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <random>

#include "io/bytes.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_file = nullptr;

[[noreturn]] void refuse_with_errno() { refuse("{}", std::generic_category().message(errno)); }

/// An empty file in the folder of its target. It is removed unless it is committed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& target) {
    std::error_code error;
    target_ = weakly_canonical(target, error);  // A link keeps pointing at the new contents.
    if (error) refuse("{}", error.message());
    if (exists(target_) && !is_regular_file(target_)) refuse("it exists, and is not a regular file");
    if (exists(target_) && access(target_.c_str(), W_OK) != 0) refuse_with_errno();

    path_ = target_.parent_path() / fmt::format(".multirung-{}-{:08x}.tmp", getpid(), std::random_device()());
    unfinished_file = path_.c_str();
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
      unfinished_file = nullptr;
      if (errno == ENOENT) refuse("its folder does not exist");
      refuse_with_errno();
    }
    close(descriptor);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    remove_unfinished_file();
    unfinished_file = nullptr;
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  void commit() const {
    if (exists(target_)) permissions(path_, status(target_).permissions());
    if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse_with_errno();
  }

 private:
  fs::path target_;
  fs::path path_;
};

std::string cannot_write(const fs::path& path) { return "cannot write " + path.string(); }

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return extension;
}

void check_writable(const fs::path& path, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (equivalent(path, input, absent)) refuse("{}: it is an input; choose another name", cannot_write(path));
  }
  within(cannot_write(path), [&] { const TemporaryFile trial(path); });
}

void check_replaceable(const fs::path& path, std::span<const fs::path> inputs, std::string_view kind,
                       const std::function<bool(std::string_view)>& is_of_kind) {
  check_writable(path, inputs);
  if (is_regular_file(path) && file_size(path) > 0 && !is_of_kind(map_file(path, false).text())) {
    refuse("{}: it exists, and is not {}; choose another name, or delete it", cannot_write(path), kind);
  }
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  within(cannot_write(path), [&] {
    const TemporaryFile temporary(path);
    write(temporary.path());
    temporary.commit();
  });
}

UnfinishedFile::UnfinishedFile(const fs::path& path) : earlier_(unfinished_file.exchange(path.c_str())) {}

UnfinishedFile::~UnfinishedFile() { unfinished_file = earlier_; }

void remove_unfinished_file() noexcept {
  if (const char* path = unfinished_file) unlink(path);
}

void write_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  replace_file(path, [&](const fs::path& temporary) {
    // Appending spares the truncation, after which ext4 would flush the whole file on closing it.
    std::ofstream out(temporary, std::ios::binary | std::ios::app);
    for (const std::string_view part : parts) out.write(part.data(), std::ssize(part));
    out.close();
    if (!out) refuse_with_errno();
  });
}

std::string_view contents_of(const Field& values) {
  return {reinterpret_cast<const char*>(values.data()),
          static_cast<std::size_t>(values.shape().count() * size_of(values.type()))};
}

}  // namespace multirung::io
