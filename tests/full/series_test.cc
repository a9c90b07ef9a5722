// SPDX-License-Identifier: GPL-2.0-or-later
// Each patch of each series compiles, and so do the queues in other
// configurations.
#include <set>

#include "build/kbuild.h"
#include "build/kernel.h"
#include "build/kernel_deb.h"
#include "support/selftest.h"

namespace pvslice {
namespace {

class Series : public SeriesTest {
 protected:
  void SetUp() override {
    workspace_ = Workspace::FromEnvironment().value().With(
        {GetParam(), Flavour::Kind::kOptional});
    upstream_ = Linux(workspace_);
  }

  // The objects of the C files that `patch` changes.
  static void AddObjects(const Path& patch, std::set<std::string>* objects) {
    const std::map<std::string, std::string> built_as = {
        {"virt/kvm/kvm_main.c", "arch/x86/kvm/../../../virt/kvm/kvm_main.c"},
        {"kernel/locking/rtmutex.c", "kernel/locking/rtmutex_api.c"}};
    std::set<std::string> touched;
    ASSERT_OK(AddTouchedFiles(patch, &touched));
    for (const std::string& file : touched) {
      if (file.ends_with(".c"))
        objects->insert(Path(built_as.contains(file) ? built_as.at(file) : file)
                            .replace_extension(".o"));
    }
  }

  // In a tree of its own, with warnings as errors. Options that `config` leaves
  // out take their defaults. Any of our own files that it builds are compiled
  // too.
  absl::Status Compile(const std::vector<Queue>& queues,
                       const std::string& config,
                       const std::set<std::string>& objects) {
    Upstream upstream = upstream_;
    upstream.queues = queues;
    ASSIGN_OR_RETURN(
        const WorkTree work,
        OpenWorkTree(workspace_, upstream, "linux-" + GetParam() + "-checks"));
    RETURN_IF_ERROR(MakeDirectories(work.source / "obj"));
    RETURN_IF_ERROR(
        WriteFile(work.source / "obj/.config", config + "CONFIG_WERROR=y\n"));
    RETURN_IF_ERROR(
        OutputOf(Kbuild(workspace_, work, {"olddefconfig"})).status());
    ASSIGN_OR_RETURN(const std::string result,
                     ReadFile(work.source / "obj/.config"));
    std::vector<std::string> targets(objects.begin(), objects.end());
    for (const auto& [option, object] :
         {std::pair{"KVM_SLICE", "kvm/slice"},
          {"KVM_SLICE", "kvm/yield"},
          {"KVM_SLICE", "kvm/vmx/vmx"},
          {"PARAVIRT_SLICE", "kernel/pv_slice"},
          {"PARAVIRT_SLICE_USER", "kernel/pv_slice_user"}}) {
      if (result.find(absl::StrCat("\nCONFIG_", option, "=y")) !=
          std::string::npos)
        targets.push_back(absl::StrCat("arch/x86/", object, ".o"));
    }
    targets.emplace_back("kernel/sched/fair.o");
    return workspace_.Step("compiling linux " + GetParam(),
                           Kbuild(workspace_, work, targets));
  }

  std::string LabConfig() {
    return ReadFile(BuildKernel(workspace_.With({GetParam()})).value() /
                    "config")
        .value();
  }

  std::set<std::string> AllObjects() {
    std::set<std::string> objects;
    for (const Queue& queue : upstream_.queues) {
      const std::vector<Path> patches = ReadSeries(queue).value();
      for (const Path& patch : patches) AddObjects(patch, &objects);
    }
    return objects;
  }

  Workspace workspace_;
  Upstream upstream_;
};

// Each queue is alone in its tree, so this shows that too.
TEST_P(Series, EachPatchCompiles) {
  const std::string config = LabConfig();
  for (const Queue& queue : upstream_.queues) {
    Queue prefix = queue;
    prefix.patches = scratch() / queue.name;
    std::string series;
    const std::vector<Path> patches = ReadSeries(queue).value();
    for (const Path& patch : patches) {
      Write(Path(queue.name) / "series", series += patch.string() + "\n");
      std::set<std::string> objects;
      AddObjects(patch, &objects);
      EXPECT_EQ(Compile({prefix}, config, objects), absl::OkStatus()) << patch;
    }
  }
}

TEST_P(Series, CompilesWithOurOptionsOff) {
  ASSERT_OK(Compile(
      upstream_.queues,
      LabConfig() +
          "# CONFIG_KVM_SLICE is not set\n# CONFIG_PARAVIRT_SLICE is not set\n",
      AllObjects()));
}

TEST_P(Series, CompilesWithDebiansConfig) {
  ASSERT_OK_AND_ASSIGN(const std::string debians,
                       DebiansConfig(workspace_, upstream_));
  ASSERT_OK_AND_ASSIGN(const std::string config, PortableConfig(debians));
  ASSERT_OK(Compile(upstream_.queues, config + kOurOptions[0] + kOurOptions[1],
                    AllObjects()));
}

INSTANTIATE_FOR_EACH_SERIES(Series);

}  // namespace

}  // namespace pvslice
