// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/kernel_deb.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/kbuild.h"

namespace pvslice {
namespace {

absl::StatusOr<std::string> ReadConfig(const Path& path) {
  if (path.extension() == ".xz") return OutputOf({.argv = {"xz", "-dc", path}});
  if (path.extension() == ".gz")
    return OutputOf({.argv = {"gzip", "-dc", path}});
  return ReadFile(path, 4 << 20);
}

// The version on the first line that starts with `label`: 126 for "1.26" or
// "126", and 0 if there is none.
int VersionAfter(absl::string_view label, const std::string& text) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, label)) continue;
    line = absl::StripLeadingAsciiWhitespace(line);
    int version = 0;
    if (absl::SimpleAtoi(
            absl::StrReplaceAll(line.substr(0, line.find(' ')), {{".", ""}}),
            &version))
      return version;
  }
  return 0;
}

}  // namespace

absl::Status CheckPahole(const Path& source) {
  ASSIGN_OR_RETURN(const std::string config, ReadFile(source / "obj/.config"));
  const int needed = VersionAfter(
      "pahole ",
      ReadFile(source / "Documentation/process/changes.rst").value_or(""));
  const int present = VersionAfter("CONFIG_PAHOLE_VERSION=", config);
  if (present >= needed ||
      !absl::StrContains(config, "\nCONFIG_DEBUG_INFO_BTF=y\n"))
    return absl::OkStatus();
  return CannotRunHere(absl::StrFormat(
      "this kernel's BTF needs pahole %.2f, and this machine has %.2f; build "
      "on Debian 13, or give a --config without CONFIG_DEBUG_INFO_BTF",
      needed / 100.0, present / 100.0));
}

absl::StatusOr<std::string> DebiansConfig(const Workspace& workspace,
                                          const Upstream& upstream) {
  const std::string package = "linux-config-" + upstream.series;
  ASSIGN_OR_RETURN(const TempDir root, TempDir::Create());
  RETURN_IF_ERROR(
      Extract(workspace, {package, upstream.package.suite}, root.path()));
  return ReadConfig(root.path() / "usr/src" / package /
                    "config.amd64_none_amd64.xz");
}

absl::StatusOr<std::string> PortableConfig(std::string_view config) {
  std::string kept;
  const absl::string_view text(config.data(), config.size());
  for (absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const absl::string_view name = line.substr(0, line.find('='));
    if (name != "CONFIG_SYSTEM_TRUSTED_KEYS" &&
        name != "CONFIG_SYSTEM_REVOCATION_KEYS" &&
        name != "CONFIG_MODULE_SIG_KEY" && name != "CONFIG_LOCALVERSION" &&
        line != "# CONFIG_MODULE_SIG_ALL is not set") {
      absl::StrAppend(&kept, line, "\n");
    }
  }
  if (!absl::StrContains("\n" + kept, "\nCONFIG_X86_64=y\n"))
    return BadInput("it is not the .config of an x86-64 kernel");
  return kept;
}

absl::StatusOr<Path> BuildKernelDebs(const Workspace& workspace,
                                     const Path& config) {
  const Upstream upstream = Linux(workspace);
  const absl::StatusOr<std::string> given =
      config.empty() ? DebiansConfig(workspace, upstream) : ReadConfig(config);
  RETURN_IF_ERROR(config.empty() ? given.status() : AsBadInput(given.status()));
  const absl::StatusOr<std::string> portable = PortableConfig(*given);
  RETURN_IF_ERROR(WithContext(portable.status(), config));

  ASSIGN_OR_RETURN(Digest inputs, PatchedDigest(workspace, upstream));
  inputs.Add(*portable);
  return workspace.Artifact("kernel-deb", inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(
        const WorkTree work,
        OpenWorkTree(workspace, upstream, "linux-" + upstream.series + "-deb"));
    RETURN_IF_ERROR(MakeDirectories(work.source / "obj"));
    RETURN_IF_ERROR(WriteFile(work.source / "obj/.config", *portable));
    // A configuration for hosts alone, or for guests alone, gets its half.
    std::string ours;
    if (absl::StrContains(*portable, "CONFIG_KVM=")) ours += kOurOptions[0];
    if (absl::StrContains(*portable, "CONFIG_KVM_GUEST=y"))
      ours += kOurOptions[1];
    if (ours.empty())
      return BadInput(config.string(),
                      " has neither CONFIG_KVM nor CONFIG_KVM_GUEST");
    RETURN_IF_ERROR(MergeConfig(workspace, work, ours));
    RETURN_IF_ERROR(CheckPahole(work.source));

    ASSIGN_OR_RETURN(
        const std::string version,
        OutputOf(Kbuild(workspace, work, {"-s", "kernelversion"})));
    // A release of its own installs beside the distribution's kernel, and the
    // date makes each build an upgrade of the last.
    ProcessSpec spec = Kbuild(workspace, work, {"bindeb-pkg"});
    spec.environment["LOCALVERSION"] = "-pvslice";
    spec.environment["KDEB_PKGVERSION"] = absl::StrCat(
        absl::StripAsciiWhitespace(version),
        absl::FormatTime("-%Y%m%d.%H%M%S", absl::Now(), absl::UTCTimeZone()));
    spec.environment["DEB_BUILD_PROFILES"] = "pkg.linux-upstream.nokerneldbg";
    RETURN_IF_ERROR(workspace.Step("building the kernel packages", spec));
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(work.source, ignored)) {
      const std::string name = entry.path().filename();
      // Not linux-libc-dev, which would replace the system's.
      if (name.ends_with(".deb") &&
          absl::StrContains(name, spec.environment["KDEB_PKGVERSION"]) &&
          !name.starts_with("linux-libc-dev")) {
        RETURN_IF_ERROR(Rename(entry.path(), out / name));
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace pvslice
