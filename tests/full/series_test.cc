// SPDX-License-Identifier: GPL-2.0-or-later
// The mailed series apply, pass checkpatch and compile patch by patch; and the
// queues compile in other configurations.
#include <regex>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/tree.h"
#include "build/git.h"
#include "build/kbuild.h"
#include "build/kernel.h"
#include "build/kernel_deb.h"
#include "build/kernel_lint.h"
#include "support/selftest.h"

namespace pvslice {
namespace {

using Names = std::set<std::string>;

Names TouchedBy(const std::vector<Path>& patches) {
  Names names;
  for (const Path& patch : patches)
    EXPECT_EQ(AddTouchedFiles(patch, &names), absl::OkStatus());
  return names;
}

// Whether the Makefile beside a C file builds it under `config`. A patch may
// bring a file before the one that turns it on.
bool IsBuilt(const Path& source, const std::string& config) {
  const std::string makefile = absl::StrReplaceAll(
      ReadFile(source.parent_path() / "Makefile").value_or(""),
      {{"\\\n", " "}});
  const std::regex rule(R"(^[\w-]+-(?:y|\$\((\w+)\))\s*[+:]=(?:.*\s)?\s*)" +
                        source.stem().string() + R"(\.o\b)");
  for (const absl::string_view view : absl::StrSplit(makefile, '\n')) {
    const std::string line(view);
    std::smatch match;
    if (std::regex_search(line, match, rule) &&
        (!match[1].matched ||
         absl::StrContains(config, "\n" + match[1].str() + "=")))
      return true;
  }
  return false;
}

// The objects that hold one of upstream's C files.
std::vector<std::string> ObjectsOf(Path file) {
  if (file == "kernel/locking/rtmutex.c")
    return {"kernel/locking/rtmutex_api.o"};
  if (file.parent_path() == "kernel/sched" && file.stem() != "core" &&
      file.stem() != "fair")
    return {"kernel/sched/build_policy.o", "kernel/sched/build_utility.o"};
  if (file.parent_path() == "virt/kvm") file = "arch/x86/kvm/../../.." / file;
  return {file.replace_extension(".o")};
}

class Series : public SeriesTest {
 protected:
  void SetUp() override {
    workspace_ = Workspace::FromEnvironment().value().With(
        {GetParam(), Flavour::Kind::kOptional});
    upstream_ = Linux(workspace_);
  }

  // A tree of the tests' own.
  absl::StatusOr<WorkTree> TreeWith(const std::vector<Queue>& queues) const {
    Upstream upstream = upstream_;
    upstream.queues = queues;
    return OpenWorkTree(workspace_, upstream,
                        "linux-" + GetParam() + "-checks");
  }

  // Compiles the C files among `changed`, and all of ours that are built, with
  // warnings as errors. Options that `config` leaves out take their defaults.
  absl::Status Compile(const std::vector<Queue>& queues,
                       const std::string& config, Names changed) {
    ASSIGN_OR_RETURN(const WorkTree work, TreeWith(queues));
    RETURN_IF_ERROR(MakeDirectories(work.source / "obj"));
    RETURN_IF_ERROR(
        WriteFile(work.source / "obj/.config", config + "CONFIG_WERROR=y\n"));
    RETURN_IF_ERROR(
        OutputOf(Kbuild(workspace_, work, {"olddefconfig"})).status());
    ASSIGN_OR_RETURN(const std::string result,
                     ReadFile(work.source / "obj/.config"));
    // The first includes our part of the scheduler.
    Names targets = {"kernel/sched/fair.o"};
    if (absl::StrContains(result, "\nCONFIG_KVM_SLICE=y"))
      targets.insert("arch/x86/kvm/vmx/vmx.o");
    for (const Queue& queue : upstream_.queues) {
      ASSIGN_OR_RETURN(const auto overlay, ReadOverlay(queue));
      for (const auto& [name, file] : overlay) {
        changed.erase(name);
        if (name.ends_with(".c") && IsBuilt(work.source / name, result))
          targets.insert(Path(name).replace_extension(".o"));
      }
    }
    for (const std::string& name : changed) {
      if (!name.ends_with(".c") || name.starts_with("tools/")) continue;
      for (const std::string& object : ObjectsOf(name)) targets.insert(object);
    }
    return workspace_.Step(
        "compiling linux " + GetParam(),
        Kbuild(workspace_, work, {targets.begin(), targets.end()}));
  }

  std::string LabConfig() {
    const WorkTree work = OpenConfigured(workspace_.With({GetParam()})).value();
    return ReadFile(work.source / "obj/.config").value();
  }

  Names AllTouched() {
    Names names;
    for (const Queue& queue : upstream_.queues)
      names.merge(TouchedBy(ReadSeries(queue).value()));
    return names;
  }

  // What DIR/*.patch matches after `pvslice queue mail`.
  std::vector<Path> Mailed(const std::string& side) {
    const Path folder = scratch() / side;
    const ProcessResult result =
        RunTool({"queue", "mail", side, folder, "--linux", GetParam()});
    EXPECT_EQ(result.exit_status, 0) << result.error;
    std::vector<Path> patches;
    const std::vector<std::string> names = ListTree(folder).value();
    for (const std::string& name : names) {
      if (name.ends_with(".patch")) patches.push_back(folder / name);
    }
    return patches;
  }

  // Makes `to` hold those of `names` that a tree with `queues` has.
  void CopyFromTree(const std::vector<Queue>& queues, const Names& names,
                    const Path& to) {
    ASSERT_OK_AND_ASSIGN(const WorkTree work, TreeWith(queues));
    for (const std::string& name : names) {
      ASSERT_OK(Exists(work.source / name)
                    ? CopyFile(work.source / name, to / name)
                    : RemoveTree(to / name));
    }
  }

  void ExpectMailToGive(const std::string& side, const Queue& queue) {
    const std::vector<Path> patches = Mailed(side);
    ASSERT_EQ(patches.size(), ReadSeries(queue).value().size());
    // git reads no others, and a whole tree takes minutes to commit.
    Names names = TouchedBy(patches);
    names.merge(TouchedBy(ReadSeries(queue).value()));
    const auto overlay = ReadOverlay(queue).value();
    for (const auto& entry : overlay) names.insert(entry.first);
    const Path tree = scratch() / (side + "-tree");
    CopyFromTree({}, names, tree);
    ASSERT_OK(CommitUpstream(tree));
    std::vector<std::string> am = {"am", "--whitespace=error"};
    am.insert(am.end(), patches.begin(), patches.end());
    ASSERT_OK(Git(tree, am));
    CopyFromTree({queue}, names, tree);
    EXPECT_THAT(Git(tree, {"status", "--porcelain"}).value(),
                testing::IsEmpty());

    ASSERT_OK_AND_ASSIGN(const WorkTree work, TreeWith({queue}));
    ASSERT_OK(Checkpatch(workspace_, work, "the mailed " + side + " series",
                         {patches.begin(), patches.end()}));
  }

  // On upstream's tree alone, so that shows too that no other queue is needed.
  void ExpectEachToCompile(const std::vector<Path>& patches,
                           const Path& overlay = {}) {
    ASSERT_THAT(patches, testing::Not(testing::IsEmpty()));
    const std::string config = LabConfig();
    const Queue prefix = {"prefix", scratch() / "prefix", overlay};
    std::string series;
    for (const Path& patch : patches) {
      Write("prefix/series", series += patch.string() + "\n");
      EXPECT_EQ(Compile({prefix}, config, TouchedBy({patch})), absl::OkStatus())
          << patch;
    }
  }

  Workspace workspace_;
  Upstream upstream_;
};

TEST_P(Series, MailedHostAppliesAsOurTreeAndPassesCheckpatch) {
  ExpectMailToGive("host", upstream_.queues.at(0));
}

TEST_P(Series, MailedGuestAppliesAsOurTreeAndPassesCheckpatch) {
  ExpectMailToGive("guest", upstream_.queues.at(1));
}

TEST_P(Series, EachMailedHostPatchCompiles) {
  ExpectEachToCompile(Mailed("host"));
}

TEST_P(Series, EachMailedGuestPatchCompiles) {
  ExpectEachToCompile(Mailed("guest"));
}

TEST_P(Series, EachOptionalPatchCompiles) {
  const Queue& optional = upstream_.queues.at(2);
  ExpectEachToCompile(ReadSeries(optional).value(), optional.files);
}

TEST_P(Series, CompilesWithOurOptionsOff) {
  ASSERT_OK(Compile(
      upstream_.queues,
      LabConfig() +
          "# CONFIG_KVM_SLICE is not set\n# CONFIG_PARAVIRT_SLICE is not set\n",
      AllTouched()));
}

TEST_P(Series, CompilesWithDebiansConfig) {
  ASSERT_OK_AND_ASSIGN(const std::string debians,
                       DebiansConfig(workspace_, upstream_));
  ASSERT_OK_AND_ASSIGN(const std::string config, PortableConfig(debians));
  ASSERT_OK(Compile(upstream_.queues, config + kOurOptions[0] + kOurOptions[1],
                    AllTouched()));
}

INSTANTIATE_FOR_EACH_SERIES(Series);

}  // namespace

}  // namespace pvslice
