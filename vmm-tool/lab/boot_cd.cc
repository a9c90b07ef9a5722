// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/boot_cd.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <map>
#include <memory>

#include "absl/strings/str_replace.h"
#include "base/status.h"

namespace pvslice {

absl::Status WriteBootCd(const BootCd& cd, const Path& image) {
  std::map<std::string, std::string> files = {
      {"isolinux.cfg",
       absl::StrCat("default linux\nlabel linux\nkernel /linux\n"
                    "initrd /initrd\nappend ",
                    absl::StrReplaceAll(cd.command_line, {{"\n", " "}}),
                    "\n")}};
  for (const auto& [name, origin] :
       {std::pair{"isolinux.bin", cd.loader / "isolinux.bin"},
        {"ldlinux.c32", cd.loader / "ldlinux.c32"},
        {"linux", cd.kernel},
        {"initrd", cd.initrd}}) {
    ASSIGN_OR_RETURN(files[name], ReadFile(origin, size_t{1} << 30));
  }

  const std::unique_ptr<archive, decltype(&archive_write_free)> out(
      archive_write_new(), archive_write_free);
  const auto failure = [&] {
    const char* why = archive_error_string(out.get());
    return Failed("cannot write ", image.string(), ": ",
                  why != nullptr ? why : "libarchive gives no reason");
  };
  if (archive_write_set_format_iso9660(out.get()) != ARCHIVE_OK ||
      archive_write_set_options(
          out.get(),
          "boot=isolinux.bin,boot-type=no-emulation,boot-load-size=4,"
          "boot-info-table") != ARCHIVE_OK ||
      archive_write_open_filename(out.get(), image.c_str()) != ARCHIVE_OK) {
    return failure();
  }
  for (const auto& [name, data] : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
        archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), S_IFREG | 0444);
    archive_entry_set_nlink(entry.get(), 1);
    archive_entry_set_size(entry.get(), static_cast<int64_t>(data.size()));
    if (archive_write_header(out.get(), entry.get()) != ARCHIVE_OK ||
        archive_write_data(out.get(), data.data(), data.size()) < 0) {
      return failure();
    }
  }
  return archive_write_close(out.get()) == ARCHIVE_OK ? absl::OkStatus()
                                                      : failure();
}

}  // namespace pvslice
