// SPDX-License-Identifier: GPL-2.0-or-later
// The queue machinery on small trees, and our own queues on the real sources.
#include "build/queue.h"

#include "base/status.h"
#include "base/tree.h"
#include "build/debian_kernel.h"
#include "build/queue_git.h"
#include "build/source.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

std::string DigestOf(const Path& folder) {
  Digest digest;
  EXPECT_EQ(digest.AddTree(folder), absl::OkStatus());
  return digest.hex();
}

class SmallQueue : public ScratchTest {
 protected:
  void SetUp() override {
    Write("tree/hook.c", "one\ntwo\nthree\n");
    Write("files/new.c", "ours\n");
    Write("patches/series",
          "\xEF\xBB\xBF# Comment\r\n\r\nhook.patch  # Why\r\n");
    WritePatch("two");
  }
  void WritePatch(const std::string& old_line) {
    Write("patches/hook.patch",
          "From: A <a@example.org>\nSubject: [PATCH] Hook\n\n---\n--- "
          "a/hook.c\n+++ b/hook.c\n"
          "@@ -1,3 +1,3 @@\n one\n-" +
              old_line + "\n+hooked\n three\n");
  }
  Queue queue() const {
    return {"small", scratch() / "patches", scratch() / "files"};
  }
  Path tree() const { return scratch() / "tree"; }
  absl::Status Apply(const std::vector<Queue>& queues) const {
    return ApplyQueues(queues, tree(), scratch() / "originals");
  }
  void Git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {"git", "-c", "user.name=A", "-c",
                      "user.email=a@example.org", "-C", tree()});
    ASSERT_OK(OutputOf({.argv = arguments}));
  }
};

TEST_F(SmallQueue, OnlyChangedFilesAreWritten) {
  ASSERT_OK(Apply({queue()}));
  EXPECT_EQ(ReadFile(tree() / "hook.c").value(), "one\nhooked\nthree\n");
  const auto long_ago =
      std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  std::filesystem::last_write_time(tree() / "hook.c", long_ago);
  const auto stamp = std::filesystem::last_write_time(tree() / "hook.c");

  Write("files/new.c", "edited\n");
  ASSERT_OK(Apply({queue()}));
  EXPECT_EQ(ReadFile(tree() / "new.c").value(), "edited\n");
  EXPECT_TRUE(std::filesystem::last_write_time(tree() / "hook.c") == stamp);
}

TEST_F(SmallQueue, DroppingAQueueRestoresUpstream) {
  const std::string before = DigestOf(tree());
  ASSERT_OK(Apply({queue()}));
  ASSERT_OK(Apply({}));
  EXPECT_EQ(DigestOf(tree()), before);
}

TEST_F(SmallQueue, FailedPatchIsNamedAndChangesNothing) {
  const std::string before = DigestOf(tree());
  WritePatch("something else");
  EXPECT_THAT(Apply({queue()}), FailsWith(2, "hook.patch does not apply"));
  EXPECT_EQ(DigestOf(tree()), before);
}

TEST_F(SmallQueue, EveryHunkThatFailsIsNamed) {
  WritePatch("something else");
  Write("patches/series", "hook.patch\nlater.patch\n");
  Write("tree/other.c", "a\nb\nc\nd\ne\nf\n");
  Write("patches/later.patch",
        "--- a/other.c\n+++ b/other.c\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
        "@@ -4,3 +4,3 @@\n d\n-x\n+X\n f\n"
        "--- a/gone.c\n+++ b/gone.c\n@@ -1 +1 @@\n-a\n+b\n");
  const absl::Status status = Apply({queue()});
  EXPECT_THAT(status,
              FailsWith(2, "hook.patch does not apply:\n  hook.c: hunk #1\n"));
  EXPECT_THAT(status, FailsWith(2,
                                "later.patch does not apply:\n"
                                "  other.c: hunk #2\n  gone.c: no such file"));
}

TEST_F(SmallQueue, AnotherLinuxGetsTheQueueAndCostsNoTreeIfThatFails) {
  const Workspace workspace = {.cache = scratch() / "cache"};
  const Upstream upstream = {
      .name = "linux", .series = "6.12", .named = tree(), .queues = {queue()}};
  Write("tree/Makefile", "VERSION = 6\nPATCHLEVEL = 14\n");
  const absl::StatusOr<Path> hook = [&]() -> absl::StatusOr<Path> {
    ASSIGN_OR_RETURN(const WorkTree work,
                     OpenWorkTree(workspace, upstream, "work"));
    return work.source / "hook.c";
  }();
  ASSERT_OK(hook);
  Write("tree/hook.c", "rewritten\n");
  EXPECT_THAT(OpenWorkTree(workspace, upstream, "work").status(),
              FailsWith(2, "hook.c: hunk #1"));
  EXPECT_EQ(ReadFile(*hook).value(), "one\nhooked\nthree\n");
}

TEST_F(SmallQueue, PatchCannotLeaveTheTree) {
  Write("patches/hook.patch", "--- a/../victim\n+++ b/../victim\n");
  EXPECT_THAT(Apply({queue()}), FailsWith(2, "outside the tree"));
}

TEST_F(SmallQueue, MissingPatchIsNamed) {
  Write("patches/series", "gone.patch\n");
  EXPECT_THAT(Apply({queue()}), FailsWith(2, "lists gone.patch"));
}

TEST_F(SmallQueue, ExportSplitsACommitIntoOverlayAndHook) {
  ASSERT_OK(ImportQueues({queue()}, tree()));
  Write("tree/hook.c", "one\nhooked\nthree\nfour\n");
  Write("tree/new.c", "edited\n");
  Write("tree/newer.c", "added\n");
  EXPECT_THAT(ExportQueues({queue()}, tree()), FailsWith(2, "not committed"));
  Git({"add", "--all"});
  Git({"commit", "-m", "More"});

  ASSERT_OK(ExportQueues({queue()}, tree()));
  EXPECT_EQ(ReadFile(queue().patches / "series").value(),
            "0001-Hook.patch\n0002-More.patch\n");
  EXPECT_FALSE(Exists(queue().patches / "hook.patch"));
  EXPECT_THAT(
      ReadFile(queue().patches / "0002-More.patch").value(),
      testing::AllOf(HasSubstr("+four"), testing::Not(HasSubstr("new"))));
  EXPECT_EQ(ReadFile(queue().files / "new.c").value(), "edited\n");
  EXPECT_EQ(ReadFile(queue().files / "newer.c").value(), "added\n");
}

// Works on upstream's version of just the files that the queues touch, which
// the build has set aside.
class RealQueues : public ScratchTest {
 protected:
  void SetUp() override { workspace_ = Workspace::FromEnvironment().value(); }

  Path TouchedFiles(const Upstream& upstream, const std::string& name) {
    // The kernel's work tree is in use without the optional queue, so leave it
    // as it is, and take what it has never changed from the tree itself.
    Upstream usual = upstream;
    std::erase_if(usual.queues, [](const Queue& queue) {
      return queue.name.starts_with("optional");
    });
    const WorkTree work =
        OpenWorkTree(workspace_, usual, upstream.name + "-" + upstream.series)
            .value();
    std::filesystem::copy(work.folder / "originals/present", scratch() / name,
                          std::filesystem::copy_options::recursive);
    std::set<std::string> touched;
    for (const Queue& queue : upstream.queues) {
      const std::vector<Path> patches = ReadSeries(queue).value();
      for (const Path& patch : patches)
        EXPECT_TRUE(AddTouchedFiles(patch, &touched).ok());
    }
    for (const std::string& file : touched) {
      if (!Exists(scratch() / name / file)) {
        EXPECT_TRUE(CopyFile(work.source / file, scratch() / name / file).ok());
      }
    }
    return scratch() / name;
  }

  // Lines move between point releases, and between one queue and both.
  static std::string WithoutPositions(const Queue& queue) {
    std::string text;
    const std::vector<Path> patches = ReadSeries(queue).value();
    for (const Path& patch : patches) {
      text += patch.filename().string() +
              OutputOf({.argv = {"grep", "-v", "^@@", patch}}).value();
    }
    return text;
  }

  Workspace workspace_;
};

TEST_F(RealQueues, HostAndGuestApplyAloneAndInEitherOrder) {
  for (const char* series : kLinuxSeries) {
    const Upstream upstream =
        Linux(workspace_.With({series, Flavour::Kind::kOptional}));
    const Path tree = TouchedFiles(upstream, series);
    const Queue& host = upstream.queues.at(0);
    const Queue& guest = upstream.queues.at(1);
    const Queue& optional = upstream.queues.at(2);
    for (const std::vector<Queue>& queues : {std::vector{host},
                                             {guest},
                                             {optional},
                                             {guest, host},
                                             {host, guest, optional}}) {
      ASSERT_OK(ApplyQueues(queues, tree, scratch() / "originals" / series));
      EXPECT_EQ(Exists(tree / "arch/x86/include/uapi/asm/kvm_slice.h"),
                queues.front().name != optional.name);
    }
  }
}

TEST_F(RealQueues, RoundTripChangesNothing) {
  for (const Upstream& upstream : AllUpstreams(workspace_)) {
    const Path tree = TouchedFiles(upstream, upstream.name + upstream.series);
    std::vector<Queue> copies;
    for (const Queue& queue : upstream.queues) {
      copies.push_back({queue.name, scratch() / queue.name / "patches",
                        scratch() / queue.name / "files"});
      ASSERT_OK(MakeDirectories(scratch() / queue.name));
      std::filesystem::copy(queue.files, copies.back().files,
                            std::filesystem::copy_options::recursive);
      if (queue.series_files.empty()) continue;
      copies.back().series_files = scratch() / queue.name / "series-files";
      std::filesystem::copy(queue.series_files, copies.back().series_files,
                            std::filesystem::copy_options::recursive);
    }
    ASSERT_OK(ImportQueues(upstream.queues, tree));
    ASSERT_OK(ExportQueues(copies, tree));
    for (size_t i = 0; i < copies.size(); ++i) {
      EXPECT_EQ(WithoutPositions(copies[i]),
                WithoutPositions(upstream.queues[i]));
      EXPECT_EQ(DigestOf(copies[i].files), DigestOf(upstream.queues[i].files));
      if (!copies[i].series_files.empty()) {
        EXPECT_EQ(DigestOf(copies[i].series_files),
                  DigestOf(upstream.queues[i].series_files));
      }
    }
  }
}

using Sources = ScratchTest;

TEST_F(Sources, NamedSourceStaysWithItsOwnSeries) {
  const Workspace workspace = {.linux_source = "mine"};
  EXPECT_EQ(Linux(workspace.With(FindFlavour("7.3-Debug").value())).named,
            "mine");
  EXPECT_EQ(Linux(workspace.With(FindFlavour("6.12").value())).named, "");
  EXPECT_THAT(FindFlavour("6.1"), FailsWith(2, "6.12-optional"));
}

TEST_F(Sources, WrongSourceIsBadInput) {
  Write("old/Makefile", "VERSION = 5\nPATCHLEVEL = 4\n");
  Write("broken.tar.xz", "not a tarball");
  for (const auto& [source, cause] :
       {std::pair{"missing", "does not exist"},
        {"old", "linux 7.3 but of 5.4; use --linux 6.12"},
        {"broken.tar.xz", "unpacking linux 7.3 failed"}}) {
    ASSERT_OK_AND_ASSIGN(
        const ProcessResult result,
        Capture({.argv = {ToolPath(), "build", "kernel", "--linux", "7.3",
                          "--linux-source", scratch() / source},
                 .environment = {{"PVSLICE_CACHE", scratch() / "cache"}}}));
    EXPECT_EQ(result.exit_status, 2) << source;
    EXPECT_THAT(result.error, HasSubstr(cause));
  }
}

TEST_F(Sources, NearestSeriesCountsReleasesAcrossMajorVersions) {
  for (const char* series : {"5.15", "6.8", "6.12", "6.14", "6.17"})
    EXPECT_EQ(NearestLinuxSeries(series), "6.12") << series;
  for (const char* series : {"6.18", "7.0", "7.3", "8.1"})
    EXPECT_EQ(NearestLinuxSeries(series), "7.3") << series;
  for (const char* series : {"", "7", "a.b"})
    EXPECT_EQ(NearestLinuxSeries(series), "") << series;
}

TEST_F(Sources, BuildTriesTheNearestQueueOnATreeOrATarball) {
  Write("linux/Documentation/Makefile", "VERSION = 7\nPATCHLEVEL = 3\n");
  Write("linux/Makefile", "VERSION = 6\nPATCHLEVEL = 14\n");
  ASSERT_OK(
      OutputOf({.argv = {"tar", "--sort=name", "-czf", "linux.tgz", "linux"},
                .directory = scratch()}));
  for (const char* source : {"linux", "linux.tgz"}) {
    ASSERT_OK_AND_ASSIGN(
        const ProcessResult result,
        Capture({.argv = {ToolPath(), "build", "kernel", "--linux-source",
                          scratch() / source},
                 .environment = {{"PVSLICE_CACHE", scratch() / "cache"}}}));
    EXPECT_EQ(result.exit_status, 2) << source;
    EXPECT_THAT(result.error,
                testing::AllOf(HasSubstr("for linux 6.14; trying that of 6.12"),
                               HasSubstr("host-kvm/patches-6.12/0001-"),
                               HasSubstr("guest-pv/patches-6.12/0001-"),
                               HasSubstr("kernel/sched/fair.c: no such file")));
  }
}

TEST_F(Sources, DownloadOfAnotherSeriesSaysHowToGoOn) {
  Write("qemu/VERSION", "11.2.0\n");
  const Workspace workspace = {.cache = scratch() / "cache"};
  const Path downloads =
      workspace.cache / "downloads/trixie-backports-source/qemu";
  ASSERT_OK(MakeDirectories(downloads));
  ASSERT_OK(OutputOf(
      {.argv = {"tar", "-czf", downloads / "qemu_11.2.0.orig.tar.gz", "qemu"},
       .directory = scratch()}));
  EXPECT_THAT(Unpack(workspace, Qemu(workspace, "11.1"), scratch() / "tree"),
              FailsWith(2, "set PVSLICE_QEMU_SOURCE"));
}

TEST_F(Sources, NamedTreeIsCopiedAndFollowed) {
  Write("mine/VERSION", "10.0.1\n");
  const Workspace workspace = {.cache = scratch() / "cache"};
  const Upstream upstream = {
      .name = "qemu", .series = "10.0", .named = scratch() / "mine"};
  ASSERT_OK(OpenWorkTree(workspace, upstream, "work"));
  Write("mine/VERSION", "10.0.22\n");
  ASSERT_OK_AND_ASSIGN(const WorkTree work,
                       OpenWorkTree(workspace, upstream, "work"));
  EXPECT_EQ(ReadFile(work.source / "VERSION").value(), "10.0.22\n");
}

TEST_F(Sources, ArtifactIsMadeOnceAndNeverHalfMade) {
  const Workspace workspace = {.cache = scratch()};
  int attempts = 0;
  const auto make = [&](const Path& out) {
    RETURN_IF_ERROR(WriteFile(out / absl::StrCat(++attempts), ""));
    return attempts == 1 ? Failed("interrupted") : absl::OkStatus();
  };
  EXPECT_FALSE(workspace.Artifact("a", Digest().Add("x"), make).ok());
  ASSERT_OK(workspace.Artifact("a", Digest().Add("x"), make));
  ASSERT_OK_AND_ASSIGN(const Path again,
                       workspace.Artifact("a", Digest().Add("x"), make));
  EXPECT_THAT(ListTree(again).value(), testing::ElementsAre("2"));
  EXPECT_NE(workspace.Artifact("a", Digest().Add("y"), make).value(), again);
}

std::string AptUris(const std::vector<std::string>& repositories) {
  std::string uris;
  for (const std::string& suite : repositories) {
    absl::StrAppend(&uris, "'", suite, "/InRelease' x 0\n'", suite,
                    "/main/binary-amd64/Packages.xz' x 0\n");
  }
  return uris;
}

// Packages of different sources reach the archive on different days.
TEST(DebianKernel, ImageAndModulesComeFromOneSource) {
  const Workspace workspace = Workspace::FromEnvironment().value().With(
      {"7.3", Flavour::Kind::kDebian});
  ASSERT_OK_AND_ASSIGN(const KernelPackages kernel,
                       DebianKernelPackages(workspace));
  std::vector<std::string> sources;
  for (const DebianPackage& package : kernel.packages) {
    ASSERT_OK_AND_ASSIGN(const Path deb, Download(workspace, package));
    sources.push_back(
        OutputOf({.argv = {"dpkg-deb", "--field", deb, "Source"}}).value());
  }
  EXPECT_THAT(sources, testing::ElementsAre("linux\n", "linux\n"));
}

TEST(Mirror, EveryRepositoryThatMayBeTheArchiveIsKept) {
  EXPECT_THAT(
      FindMirrors(
          "'https://tools.example/apt/dists/bookworm/InRelease' x 0\n" +
          AptUris({"http://m.example/debian-security/dists/bookworm-security",
                   "http://vendor.example/debian/12/dists/bookworm",
                   "http://m.example/debian/dists/bookworm"}))
          .value(),
      testing::ElementsAre("http://m.example/debian",
                           "http://vendor.example/debian/12"));
  EXPECT_THAT(FindMirrors(""), FailsWith(77, "PVSLICE_MIRROR"));
}

}  // namespace
}  // namespace pvslice
