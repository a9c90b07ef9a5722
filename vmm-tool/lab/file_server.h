// SPDX-License-Identifier: GPL-2.0-or-later
// Serves a folder of this machine to Linux's 9p client. QEMU has such a server
// built in; Bochs has none.
#ifndef PVSLICE_LAB_FILE_SERVER_H_
#define PVSLICE_LAB_FILE_SERVER_H_

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "lab/ninep.h"

namespace pvslice {

// It acts with our own rights, whoever the client says it is, and follows no
// link: the client resolves those. It has no extended attributes, and a lock
// holds only within the client.
class FileServer {
 public:
  FileServer(Path root, bool writable)
      : root_(std::move(root)), writable_(writable) {}

  // Both are whole messages.
  std::string Answer(std::string_view request);

  // Until the other end of `socket` closes, or sends what is not a message.
  void Serve(const Fd& socket);

 private:
  // What the client calls a fid.
  struct Handle {
    Fd place;  // O_PATH, so it follows the file through a rename.
    Fd open;
  };
  using In = ninep::Reader&;
  using Out = ninep::Writer&;

  // Each of these returns 0 or an errno.
  int Dispatch(ninep::Type type, In in, Out out);
  int Attach(uint32_t id, Out out);
  int Walk(const Handle& from, In in, Out out);
  int OpenFile(Handle& file, In in, Out out);
  int Create(Handle& folder, In in, Out out);
  int Make(ninep::Type type, const Handle& folder, In in, Out out);
  int Link(const Handle& folder, In in);
  int Move(const Handle& folder, In in);
  int GetAttributes(const Handle& file, Out out);
  int ReadFolder(const Handle& folder, In in, Out out);
  // Of `name` in the folder `place`, or with no name, of `place` itself.
  int PutIdentity(const Fd& place, const std::string& name, Out out);

  void PutIdentity(const struct stat& file, Out out);

  Path root_;
  bool writable_;
  std::map<uint32_t, Handle> handles_;
  // The client sees one file system where we may have several.
  std::map<std::pair<dev_t, ino_t>, uint64_t> numbers_;
};

}  // namespace pvslice

#endif  // PVSLICE_LAB_FILE_SERVER_H_
