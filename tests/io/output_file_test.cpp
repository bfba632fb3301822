#include "io/output_file.hpp"

#include "fixtures.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

class OutputFile : public InFolder {
 protected:
  [[nodiscard]] Index file_count() const { return std::distance(fs::directory_iterator(folder), {}); }
};

TEST_F(OutputFile, AFailedWriteLeavesTheOldFileAndNothingElse) {
  write_file(folder / "u", {"o", "ld"});
  const auto fail_midway = [](const fs::path& temporary) {
    std::ofstream(temporary) << "half";
    refuse("disk full");
  };
  EXPECT_TRUE(refused([&] { replace_file(folder / "u", fail_midway); }, "u: disk full"));
  EXPECT_EQ(text_of(folder / "u"), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(OutputFile, ASignalHandlerCanRemoveTheUnfinishedFile) {
  const auto interrupted = [&](const fs::path& /*temporary*/) {
    EXPECT_EQ(file_count(), 1);
    remove_unfinished_file();
    EXPECT_EQ(file_count(), 0);
  };
  EXPECT_TRUE(refused([&] { replace_file(folder / "u", interrupted); }, "cannot write"));
}

TEST_F(OutputFile, LinksAndPermissionsOutliveAReplacement) {
  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  write_file(folder / "u", {"old"});
  permissions(folder / "u", owner_only);
  fs::create_symlink("u", folder / "link");
  write_file(folder / "link", {"new"});
  EXPECT_EQ(text_of(folder / "u"), "new");
  EXPECT_EQ(status(folder / "u").permissions(), owner_only);
}

TEST_F(OutputFile, CheckingAPathLeavesNoTrace) {
  check_writable(folder / "u");
  EXPECT_EQ(file_count(), 0);
  EXPECT_TRUE(refused([&] { check_writable(folder / "absent" / "u"); }, "folder does not exist"));
  EXPECT_TRUE(refused([&] { check_writable(folder); }, "not a regular file"));
}

}  // namespace
}  // namespace multirung::io
