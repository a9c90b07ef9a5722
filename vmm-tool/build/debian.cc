// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/debian.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <regex>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/status.h"
#include "base/tree.h"

namespace pvslice {
namespace {

constexpr const char* kKeyring =
    "/usr/share/keyrings/debian-archive-keyring.gpg";

// Each suite has an apt state of its own, in which a name has one meaning.
std::vector<std::string> Apt(const char* program, const Path& state,
                             const std::vector<std::string>& arguments) {
  std::vector<std::string> argv = {program};
  for (const std::string& option :
       {"Dir::Etc::sourcelist=" + (state / "sources.list").string(),
        "Dir::Etc::sourceparts=" + (state / "empty").string(),
        "Dir::Etc::preferencesparts=" + (state / "empty").string(),
        "Dir::Etc::preferences=" + (state / "empty/none").string(),
        "Dir::State::status=" + (state / "status").string(),
        "Dir::State::lists=" + (state / "lists").string(),
        "Dir::Cache=" + (state / "cache").string(),
        std::string("APT::Default-Release="),
        std::string("Acquire::Languages=none"),
        std::string("Acquire::Retries=3"),
        std::string("APT::Update::Error-Mode=any")}) {
    argv.insert(argv.end(), {"-o", option});
  }
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return argv;
}

// The archive drops old versions, so only fresh lists will do.
absl::Status UpdateLists(const Workspace& workspace,
                         const DebianPackage& package, const Path& state) {
  if (InLab())
    return Failed("the lab cannot download; run this outside the lab first");
  std::error_code missing;
  const auto updated =
      std::filesystem::last_write_time(state / "updated", missing);
  if (!missing &&
      std::chrono::file_clock::now() - updated < std::chrono::minutes(30)) {
    return absl::OkStatus();
  }
  for (const char* folder :
       {"empty", "lists/partial", "cache/archives/partial"}) {
    RETURN_IF_ERROR(MakeDirectories(state / folder));
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> mirrors, Mirrors());
  RETURN_IF_ERROR(WriteFile(state / "status", ""));
  // Only Debian's signature shows that a repository is Debian's archive.
  absl::Status first_failure;
  for (const std::string& mirror : mirrors) {
    RETURN_IF_ERROR(WriteFile(
        state / "sources.list",
        absl::StrCat(package.source ? "deb-src" : "deb", " [signed-by=",
                     kKeyring, "] ", mirror, " ", package.suite, " main\n")));
    const absl::Status status =
        workspace.Step("reading the index of Debian " + package.suite,
                       {.argv = Apt("apt-get", state, {"update"})});
    if (status.ok()) return WriteFile(state / "updated", "\n");
    RETURN_IF_ERROR(CheckInterrupt());
    first_failure.Update(status);
  }
  return first_failure;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindMirrors(const std::string& uris) {
  std::vector<std::string> mirrors;
  for (absl::string_view line : absl::StrSplit(uris, '\n')) {
    for (const char* suite : {"bookworm", "trixie", "stable", "oldstable"}) {
      const size_t end =
          line.find(absl::StrCat("/dists/", suite, "/InRelease'"));
      if (absl::StartsWith(line, "'") && end != absl::string_view::npos &&
          absl::StrContains(uris, absl::StrCat(line.substr(0, end), "/dists/",
                                               suite, "/main/"))) {
        mirrors.emplace_back(line.substr(1, end - 1));
      }
    }
  }
  std::ranges::stable_sort(mirrors, {}, [](const std::string& mirror) {
    return std::pair(!absl::StrContains(mirror, "debian.org/"),
                     !mirror.ends_with("/debian"));
  });
  if (!mirrors.empty()) return mirrors;
  return CannotRunHere(
      "no Debian archive among apt's sources; set PVSLICE_MIRROR to the "
      "address of one");
}

absl::StatusOr<std::vector<std::string>> Mirrors() {
  if (const char* named = getenv("PVSLICE_MIRROR"))
    return std::vector<std::string>{named};
  const absl::StatusOr<std::string> uris =
      OutputOf({.argv = {"apt-get", "update", "--print-uris"}});
  if (!uris.ok())
    return CannotRunHere("downloads need Debian's apt: ",
                         uris.status().message());
  return FindMirrors(*uris);
}

absl::StatusOr<Path> Download(const Workspace& workspace,
                              const DebianPackage& package) {
  const std::string index = package.suite + (package.source ? "-source" : "");
  const Path folder = workspace.cache / "downloads" / index / package.name;
  if (!Exists(folder)) {
    ASSIGN_OR_RETURN(const Fd lock, workspace.Lock("apt-" + index));
    if (!Exists(folder)) {
      const Path state = workspace.cache / "apt" / index;
      const Path partial = folder.string() + ".partial";
      RETURN_IF_ERROR(UpdateLists(workspace, package, state));
      RETURN_IF_ERROR(RemoveTree(partial));
      RETURN_IF_ERROR(MakeDirectories(partial));
      RETURN_IF_ERROR(workspace.Step(
          "downloading " + package.name,
          {.argv = package.source
                       ? Apt("apt-get", state,
                             {"source", "--download-only", "--tar-only",
                              package.name})
                       : Apt("apt-get", state, {"download", package.name}),
           .directory = partial}));
      RETURN_IF_ERROR(Rename(partial, folder));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListTree(folder));
  for (const std::string& name : names) {
    if (name.ends_with(".deb") ||
        (absl::StrContains(name, ".orig.tar.") && !name.ends_with(".asc"))) {
      return folder / name;
    }
  }
  return Failed(folder.string(), " holds no package; remove it and try again");
}

absl::StatusOr<std::string> NewestPackage(const Workspace& workspace,
                                          const std::string& suite,
                                          const std::string& prefix,
                                          const std::string& rest) {
  const Path answer =
      workspace.cache / "downloads" / suite / (prefix + "newest");
  if (Exists(answer)) return ReadFile(answer);
  ASSIGN_OR_RETURN(const Fd lock, workspace.Lock("apt-" + suite));
  const Path state = workspace.cache / "apt" / suite;
  RETURN_IF_ERROR(UpdateLists(workspace, {.suite = suite}, state));
  ASSIGN_OR_RETURN(
      const std::string names,
      OutputOf({.argv = Apt("apt-cache", state, {"pkgnames", prefix})}));
  const std::regex pattern(rest);
  std::string newest;
  for (const absl::string_view line :
       absl::StrSplit(names, '\n', absl::SkipEmpty())) {
    const std::string name(line);
    if (std::regex_match(name.substr(prefix.size()), pattern) &&
        strverscmp(name.c_str(), newest.c_str()) > 0)
      newest = name;
  }
  if (newest.empty())
    return CannotRunHere("Debian ", suite, " no longer has a package ", prefix,
                         "*; set PVSLICE_MIRROR to an archive that does");
  RETURN_IF_ERROR(MakeDirectories(answer.parent_path()));
  RETURN_IF_ERROR(ReplaceFile(answer, newest));
  return newest;
}

absl::Status Extract(const Workspace& workspace, const DebianPackage& package,
                     const Path& root) {
  ASSIGN_OR_RETURN(const Path deb, Download(workspace, package));
  RETURN_IF_ERROR(MakeDirectories(root));
  return OutputOf({.argv = {"dpkg-deb", "-x", deb, root}}).status();
}

}  // namespace pvslice
