// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/image.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/debian.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kLargestInitrd = size_t{2} << 30;

// From a path in the image to the file that has its content.
using Manifest = std::map<std::string, Path>;

bool MatchesAny(const Words& patterns, const std::string& name) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) {
                       return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
                     });
}

// Adds the shared libraries of `program`, from `root` or else from this
// machine.
absl::Status AddLibraries(const Path& program, const Path& root,
                          Manifest* manifest) {
  ASSIGN_OR_RETURN(
      const ProcessResult result,
      Capture(
          {.argv = {"ldd", program},
           .environment = {
               {"LD_LIBRARY_PATH",
                absl::StrCat((root / "usr/lib/x86_64-linux-gnu").string(), ":",
                             (root / "lib/x86_64-linux-gnu").string())}}}));
  for (absl::string_view line : absl::StrSplit(result.output, '\n')) {
    if (absl::StrContains(line, "not found")) {
      return Failed(program.string(), " lacks a library:", line);
    }
    const size_t start = line.find('/');
    if (start == absl::string_view::npos) continue;
    const Path library =
        std::string(line.substr(start, line.rfind(" (0x") - start));
    const bool loader = !absl::StrContains(line, "=>");
    (*manifest)[loader ? library.relative_path()
                       : "lib/x86_64-linux-gnu" / library.filename()] =
        Resolved(library);
  }
  return absl::OkStatus();
}

absl::Status AddPackages(const Workspace& workspace, const Recipe& recipe,
                         const Path& root, Manifest* manifest) {
  for (const std::string& package : recipe.packages) {
    RETURN_IF_ERROR(Extract(workspace, {package}, root));
  }
  ASSIGN_OR_RETURN(const Words names, ListTree(root));
  for (const std::string& name : names) {
    if (!MatchesAny(recipe.keep, name) || MatchesAny(recipe.drop, name))
      continue;
    (*manifest)[name] = root / name;
    if (!std::filesystem::is_symlink(root / name) &&
        MatchesAny({"*bin/*", "*.so"}, name)) {
      RETURN_IF_ERROR(AddLibraries(root / name, root, manifest));
    }
  }
  return absl::OkStatus();
}

// Appends to `path`.
absl::Status WriteCpio(const Manifest& manifest, const Path& path) {
  ASSIGN_OR_RETURN(const Fd fd, Open(path, O_WRONLY | O_CREAT | O_APPEND));
  const std::unique_ptr<archive, decltype(&archive_write_free)> out(
      archive_write_new(), archive_write_free);
  const auto failure = [&] {
    errno = archive_errno(out.get());
    return ErrnoFailed("cannot write " + path.string());
  };
  const auto put = [&](const std::string& name, mode_t mode,
                       const std::string& data) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
        archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_nlink(entry.get(), 1);
    archive_entry_set_size(
        entry.get(), S_ISREG(mode) ? static_cast<int64_t>(data.size()) : 0);
    if (S_ISLNK(mode)) archive_entry_set_symlink(entry.get(), data.c_str());
    return archive_write_header(out.get(), entry.get()) == ARCHIVE_OK &&
           (!S_ISREG(mode) ||
            archive_write_data(out.get(), data.data(), data.size()) >= 0);
  };
  archive_write_set_format_cpio_newc(out.get());
  if (archive_write_open_fd(out.get(), fd.get()) != ARCHIVE_OK)
    return failure();

  std::set<Path> folders;
  for (const auto& [name, origin] : manifest) {
    Path folder;
    for (const Path& part : Path(name).parent_path()) {
      folder /= part;
      if (folders.insert(folder).second && !put(folder, S_IFDIR | 0755, ""))
        return failure();
    }
    struct stat file = {};
    if (lstat(origin.c_str(), &file) != 0)
      return ErrnoFailed("cannot read " + origin.string());
    std::string data;
    if (S_ISLNK(file.st_mode)) {
      data = std::filesystem::read_symlink(origin);
    } else {
      ASSIGN_OR_RETURN(data, ReadFile(origin, size_t{1} << 30));
    }
    if (!put(name, file.st_mode | 0444, data)) return failure();
  }
  return archive_write_close(out.get()) == ARCHIVE_OK ? absl::OkStatus()
                                                      : failure();
}

// The kernel unpacks one archive after another. Ours goes into a folder of its
// own, because their C library may be another.
absl::Status WriteAfter(const Path& initrd, const Manifest& ours,
                        const Path& scratch, const Path& path) {
  ASSIGN_OR_RETURN(std::string theirs, ReadFile(initrd, kLargestInitrd));
  theirs.resize((theirs.size() + 511) / 512 * 512);
  RETURN_IF_ERROR(WriteFile(path, theirs));

  const Path start = scratch / "start";
  RETURN_IF_ERROR(WriteFile(start, R"(#!/.pvslice/bin/busybox sh
set -e
/.pvslice/bin/busybox mkdir /.pvslice/initrd
/.pvslice/bin/busybox mount --bind / /.pvslice/initrd
exec /.pvslice/bin/busybox chroot /.pvslice /init
)"));
  if (chmod(start.c_str(), 0755) != 0) return ErrnoFailed("chmod");
  Manifest moved = {{Path(kInitBesideOwnInitrd).relative_path(), start}};
  for (const auto& [name, origin] : ours) moved[".pvslice/" + name] = origin;
  return WriteCpio(moved, path);
}

}  // namespace

absl::StatusOr<Path> BuildImage(const Workspace& workspace) {
  return BuildImageOf(workspace, "image", {});
}

absl::StatusOr<Path> BuildImageOf(const Workspace& workspace,
                                  const std::string& name, Recipe recipe,
                                  const Path& initrd) {
  // Any other holds files that only its caller knows of.
  const std::string target = recipe.files.empty() && initrd.empty() ? name : "";
  recipe.packages.emplace_back("busybox-static");
  recipe.keep.emplace_back("bin/busybox");

  Digest inputs;
  RETURN_IF_ERROR(inputs.AddFile(workspace.agent));
  if (!initrd.empty()) {
    // Not its content, which the lab would take minutes to read.
    struct stat file = {};
    if (stat(initrd.c_str(), &file) != 0)
      return AsBadInput(ErrnoFailed("cannot read " + initrd.string()));
    inputs.Add(absl::StrCat(initrd.string(), " ", file.st_size, " ",
                            file.st_mtim.tv_sec, ".", file.st_mtim.tv_nsec));
  }
  for (const std::string& package : recipe.packages) {
    ASSIGN_OR_RETURN(const Path deb, Download(workspace, {package}));
    inputs.Add(deb.filename().string());
  }
  for (const auto& [place, file] : recipe.files)
    RETURN_IF_ERROR(inputs.Add(place).AddFile(file));
  for (const std::string& pattern : recipe.keep) inputs.Add("+" + pattern);
  for (const std::string& pattern : recipe.drop) inputs.Add("-" + pattern);

  ASSIGN_OR_RETURN(
      const Path folder,
      workspace.Artifact(
          initrd.empty() ? name : name + "-with-initrd", target, inputs,
          [&](const Path& out) {
            ASSIGN_OR_RETURN(const TempDir root, TempDir::Create(out));
            Manifest manifest = {{"init", Resolved(workspace.agent)}};
            RETURN_IF_ERROR(
                AddLibraries(workspace.agent, root.path(), &manifest));
            RETURN_IF_ERROR(
                AddPackages(workspace, recipe, root.path(), &manifest));
            for (const auto& [place, file] : recipe.files) {
              manifest[place] = file;
              if (place.starts_with("bin/"))
                RETURN_IF_ERROR(AddLibraries(file, root.path(), &manifest));
            }
            const Path image = out / "initramfs.cpio";
            return initrd.empty()
                       ? WriteCpio(manifest, image)
                       : WriteAfter(initrd, manifest, root.path(), image);
          }));
  return folder / "initramfs.cpio";
}

}  // namespace pvslice
