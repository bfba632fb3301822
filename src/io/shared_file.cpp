#include "io/shared_file.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>

#include "backend/ranks/ranks.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

class OpenFile {
 public:
  explicit OpenFile(const fs::path& path) : descriptor_(open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
    if (descriptor_ < 0 && errno == ENOENT) refuse("not every rank can see its folder; use a shared file system");
    check(descriptor_);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  void write(std::string_view bytes, Index place) const {
    while (!bytes.empty()) {
      const Index written = check(pwrite(descriptor_, bytes.data(), bytes.size(), place));
      bytes.remove_prefix(written);
      place += written;
    }
  }

  /// A network's file system may report a failure only now.
  void finish() { check(close(std::exchange(descriptor_, -1))); }

 private:
  static Index check(Index result) {
    if (result < 0) refuse("{}", std::generic_category().message(errno));
    return result;
  }

  int descriptor_;
};

/// Has every rank `write` to a temporary file, which the first has made and later renames.
void replace_together(const fs::path& path, const Part& part, const std::function<void(const fs::path&)>& write) {
  const Ranks ranks(part.ranks());
  const auto join_in = [&](const std::string& name) {
    const std::vector<char> told = ranks.unite(std::vector<char>(name.begin(), name.end()));
    const fs::path temporary = std::string(told.begin(), told.end());
    const UnfinishedFile unfinished(temporary);
    write(temporary);
    ranks.check();
  };
  ranks.together([&] {
    if (part.is_first()) return replace_file(path, join_in);
    within("cannot write " + path.string(), [&] { join_in(""); });
  });
}

std::string_view run_of(const Field& values, Index first, Index count) {
  return contents_of(values).substr(first * size_of(values.type()), count * size_of(values.type()));
}

/// A CRC is linear: that of the whole is the sum, bit by bit, of its stretches' own, each shifted past what follows it.
struct Crc {
  void add(std::string_view bytes, Index following) {
    bits ^= crc32_combine(libdeflate_crc32(0, bytes.data(), bytes.size()), 0, following);
  }
  void operator+=(const Crc& other) { bits ^= other.bits; }

  uLong bits = 0;
};

}  // namespace

void write_pieces(const fs::path& path, const Part& part, const std::vector<Piece>& pieces) {
  replace_together(path, part, [&](const fs::path& temporary) {
    OpenFile file(temporary);
    Index place = 0;
    for (const Piece& piece : pieces) {
      if (const auto* text = std::get_if<std::string_view>(&piece)) {
        if (part.is_first()) file.write(*text, place);
        place += std::ssize(*text);
        continue;
      }
      const auto& values = std::get<Field>(piece);
      part.for_each_run([&](Index own, Index first, Index count) {
        file.write(run_of(values, own, count), place + first * size_of(values.type()));
      });
      place += part.whole().count() * size_of(values.type());
    }
    file.finish();
  });
}

void write_pages(const fs::path& path, const Part& part, const Field& values,
                 const std::function<std::vector<Index>(const fs::path&)>& lay_out) {
  replace_together(path, part, [&](const fs::path& temporary) {
    const auto starts = Ranks(part.ranks()).unite(part.is_first() ? lay_out(temporary) : std::vector<Index>{});
    const Index page = part.whole().count() / std::ssize(starts);
    OpenFile file(temporary);
    part.for_each_run([&](Index own, Index first, Index count) {
      for (Index length = 0; count > 0; own += length, first += length, count -= length) {
        length = std::min(count, page - first % page);
        file.write(run_of(values, own, length), starts[first / page] + first % page * size_of(values.type()));
      }
    });
    file.finish();
  });
}

std::uint32_t checksum(std::string_view text, const Field& values, const Part& part) {
  const auto bytes_from = [&](Index cell) { return (part.whole().count() - cell) * size_of(values.type()); };
  Crc sum;
  if (part.is_first()) sum.add(text, bytes_from(0));
  part.for_each_run(
      [&](Index own, Index first, Index count) { sum.add(run_of(values, own, count), bytes_from(first + count)); });
  return Ranks(part.ranks()).total(sum).bits;
}

std::uint32_t checksum(const Bytes& bytes, const Communicator& ranks) {
  const auto start_of = [&](int rank) {
    return rank == ranks.size() ? bytes.size() : bytes.size() / ranks.size() * rank;
  };
  const Index end = start_of(ranks.rank() + 1);
  Crc sum;
  sum.add(bytes.text().substr(0, end).substr(start_of(ranks.rank())), bytes.size() - end);
  return Ranks(ranks).total(sum).bits;
}

}  // namespace multirung::io
