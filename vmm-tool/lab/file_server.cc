// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/file_server.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "absl/strings/str_cat.h"

namespace pvslice {
namespace {

using ninep::Reader;
using ninep::Type;
using ninep::Writer;

// The protocol's values for these are x86's.
constexpr int kOpenFlags = O_ACCMODE | O_TRUNC | O_APPEND;
constexpr int kPlaceFlags = O_PATH | O_NOFOLLOW | O_CLOEXEC;

int ErrnoOf(int64_t result) { return result < 0 ? errno : 0; }

// For the calls that do not take an O_PATH descriptor.
std::string NameOfPlace(const Fd& place) {
  return absl::StrCat("/proc/self/fd/", place.get());
}

// One step down from a folder. Anything else becomes the empty name, which no
// file has.
std::string NextName(Reader& in) {
  const std::string name = in.Text();
  const bool plain =
      name.find_first_of(std::string_view("/\0", 2)) == std::string::npos &&
      name != "..";
  return plain ? name : "";
}

bool Changes(Type type) {
  constexpr std::array kTypes = {
      Type::kCreate,        Type::kSymlink, Type::kMakeNode,
      Type::kSetAttributes, Type::kLink,    Type::kMakeFolder,
      Type::kRename,        Type::kUnlink,  Type::kWrite};
  return std::ranges::count(kTypes, type) != 0;
}

int AgreeOnVersion(Reader& in, Writer& out) {
  out.Put<uint32_t>(std::min(in.Get<uint32_t>(), ninep::kLargestMessage));
  out.Text(in.Text() == "9P2000.L" ? "9P2000.L" : "unknown");
  return 0;
}

int DescribeFileSystem(const Fd& place, Writer& out) {
  struct statfs system = {};
  if (fstatfs(place.get(), &system) != 0) return errno;
  out.Put<uint32_t>(system.f_type, system.f_bsize)
      .Put<uint64_t>(system.f_blocks, system.f_bfree, system.f_bavail,
                     system.f_files, system.f_ffree, /*id*/ 0)
      .Put<uint32_t>(system.f_namelen);
  return 0;
}

int ReadTarget(const Fd& place, Writer& out) {
  std::array<char, PATH_MAX> target;
  const ssize_t size =
      readlinkat(place.get(), "", target.data(), target.size());
  if (size < 0) return errno;
  out.Text({target.data(), static_cast<size_t>(size)});
  return 0;
}

int ReadData(const Fd& file, Reader& in, Writer& out) {
  const auto offset = in.Get<off_t>();
  std::string data(std::min(in.Get<uint32_t>(), ninep::kLargestMessage), '\0');
  const ssize_t size = pread(file.get(), data.data(), data.size(), offset);
  if (size < 0) return errno;
  data.resize(size);
  out.Put<uint32_t>(size).Bytes(data);
  return 0;
}

int WriteData(const Fd& file, Reader& in, Writer& out) {
  const auto offset = in.Get<off_t>();
  const std::string_view data = in.Bytes(in.Get<uint32_t>());
  const ssize_t size = pwrite(file.get(), data.data(), data.size(), offset);
  if (size < 0) return errno;
  out.Put<uint32_t>(size);
  return 0;
}

int SetAttributes(const Fd& place, const Fd& open, Reader& in) {
  constexpr uint32_t kMode = 0x1, kOwner = 0x2, kGroup = 0x4, kSize = 0x8;
  // For the time of access; those for the time of change are twice as much.
  constexpr uint32_t kTime = 0x10, kTimeGiven = 0x80;
  const auto which = in.Get<uint32_t>();
  const auto mode = in.Get<mode_t>();
  const auto owner = in.Get<uid_t>();
  const auto group = in.Get<gid_t>();
  const auto size = in.Get<off_t>();
  auto times = in.Get<std::array<timespec, 2>>();
  if (in.overrun()) return EPROTO;
  for (size_t i = 0; i < times.size(); ++i) {
    if ((which & (kTimeGiven << i)) == 0) times[i].tv_nsec = UTIME_NOW;
    if ((which & (kTime << i)) == 0) times[i].tv_nsec = UTIME_OMIT;
  }
  const std::string name = NameOfPlace(place);
  // The client is root, and expects to succeed where we may not.
  if ((which & (kOwner | kGroup)) != 0 &&
      chown(name.c_str(), (which & kOwner) != 0 ? owner : -1,
            (which & kGroup) != 0 ? group : -1) != 0 &&
      errno != EPERM) {
    return errno;
  }
  if ((which & kMode) != 0 && chmod(name.c_str(), mode & ALLPERMS) != 0)
    return errno;
  if ((which & kSize) != 0 && ftruncate(open.get(), size) != 0 &&
      truncate(name.c_str(), size) != 0) {
    return errno;
  }
  return ErrnoOf(utimensat(AT_FDCWD, name.c_str(), times.data(), 0));
}

int SayUnlocked(Reader& in, Writer& out) {
  in.Get<uint8_t>();
  // The range, the process and the client's name go back as they came.
  out.Put<uint8_t>(F_UNLCK).Bytes(in.Bytes(8 + 8 + 4));
  out.Text(in.Text());
  return 0;
}

bool ReceiveAll(const Fd& socket, char* data, size_t size) {
  while (size > 0) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket.get(), data, size, 0));
    if (got <= 0) return false;
    data += got;
    size -= got;
  }
  return true;
}

}  // namespace

void FileServer::Serve(const Fd& socket) {
  constexpr size_t kSizeField = sizeof(uint32_t);
  std::string request(kSizeField, '\0');
  while (ReceiveAll(socket, request.data(), kSizeField)) {
    const auto size = Reader(request).Get<uint32_t>();
    if (size < ninep::kHeaderSize || size > ninep::kLargestMessage) return;
    request.resize(size);
    if (!ReceiveAll(socket, &request[kSizeField], size - kSizeField) ||
        !WriteAll(socket.get(), Answer(request)).ok()) {
      return;
    }
  }
}

std::string FileServer::Answer(std::string_view request) {
  Reader in(request);
  in.Get<uint32_t>();
  const auto type = in.Get<uint8_t>();
  const auto tag = in.Get<uint16_t>();
  Writer out;
  int error = Dispatch(Type{type}, in, out);
  if (in.overrun()) error = EPROTO;
  if (error == 0) return ninep::Message(type + 1, tag, out);
  return ninep::Message(static_cast<uint8_t>(Type::kError), tag,
                        Writer().Put<uint32_t>(error));
}

int FileServer::Dispatch(Type type, In in, Out out) {
  if (type == Type::kVersion) return AgreeOnVersion(in, out);
  if (type == Type::kFlush) return 0;  // Every request has had its answer.
  if (Changes(type) && !writable_) return EROFS;
  const auto id = in.Get<uint32_t>();
  if (type == Type::kAttach) return Attach(id, out);
  const auto found = handles_.find(id);
  if (found == handles_.end()) return EBADF;
  Handle& handle = found->second;
  switch (type) {
    case Type::kWalk:
      return Walk(handle, in, out);
    case Type::kClunk:
      handles_.erase(found);
      return 0;
    case Type::kOpen:
      return OpenFile(handle, in, out);
    case Type::kCreate:
      return Create(handle, in, out);
    case Type::kSymlink:
    case Type::kMakeNode:
    case Type::kMakeFolder:
      return Make(type, handle, in, out);
    case Type::kLink:
      return Link(handle, in);
    case Type::kRename:
      return Move(handle, in);
    case Type::kUnlink: {
      const std::string name = NextName(in);
      return ErrnoOf(unlinkat(handle.place.get(), name.c_str(),
                              in.Get<int>() & AT_REMOVEDIR));
    }
    case Type::kStatFs:
      return DescribeFileSystem(handle.place, out);
    case Type::kReadLink:
      return ReadTarget(handle.place, out);
    case Type::kGetAttributes:
      return GetAttributes(handle, out);
    case Type::kSetAttributes:
      return SetAttributes(handle.place, handle.open, in);
    case Type::kReadFolder:
      return ReadFolder(handle, in, out);
    case Type::kRead:
      return ReadData(handle.open, in, out);
    case Type::kWrite:
      return WriteData(handle.open, in, out);
    case Type::kSync:
      return ErrnoOf(fsync(handle.open.get()));
    case Type::kLock:
      out.Put<uint8_t>(/*granted*/ 0);
      return 0;
    case Type::kGetLock:
      return SayUnlocked(in, out);
    default:
      return EOPNOTSUPP;
  }
}

int FileServer::Attach(uint32_t id, Out out) {
  Fd place(open(root_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!place.valid()) return errno;
  handles_[id] = {std::move(place)};
  return PutIdentity(handles_[id].place, "", out);
}

// A walk that fails part of the way answers with the steps that it made.
int FileServer::Walk(const Handle& from, In in, Out out) {
  const auto id = in.Get<uint32_t>();
  const auto steps = in.Get<uint16_t>();
  Fd place(fcntl(from.place.get(), F_DUPFD_CLOEXEC, 0));
  if (!place.valid()) return errno;
  Writer identities;
  uint16_t made = 0;
  for (; made < steps; ++made) {
    const std::string name = NextName(in);
    Fd next(openat(place.get(), name.c_str(), kPlaceFlags));
    const int error = next.valid() ? PutIdentity(next, "", identities) : errno;
    if (error != 0 && made == 0) return error;
    if (error != 0) break;
    place = std::move(next);
  }
  if (made == steps) handles_[id] = {std::move(place)};
  out.Put<uint16_t>(made).Bytes(identities.bytes());
  return 0;
}

int FileServer::OpenFile(Handle& file, In in, Out out) {
  const int flags = in.Get<int>() & kOpenFlags;
  if (flags != O_RDONLY && !writable_) return EROFS;
  struct stat status = {};
  if (fstat(file.place.get(), &status) != 0) return errno;
  // A device or a FIFO is the client's own.
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return ENXIO;
  const std::string name = NameOfPlace(file.place);
  Fd opened(open(name.c_str(), flags | O_CLOEXEC));
  if (!opened.valid()) return errno;
  file.open = std::move(opened);
  PutIdentity(status, out);
  out.Put<uint32_t>(/*no limit to a transfer*/ 0);
  return 0;
}

// The folder's handle becomes the new file's.
int FileServer::Create(Handle& folder, In in, Out out) {
  const std::string name = NextName(in);
  const int flags = in.Get<int>() & (kOpenFlags | O_EXCL);
  Fd opened(openat(folder.place.get(), name.c_str(),
                   flags | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                   in.Get<mode_t>() & ALLPERMS));
  if (!opened.valid()) return errno;
  Fd place(openat(folder.place.get(), name.c_str(), kPlaceFlags));
  if (!place.valid()) return errno;
  folder = {std::move(place), std::move(opened)};
  const int error = PutIdentity(folder.place, "", out);
  out.Put<uint32_t>(/*no limit to a transfer*/ 0);
  return error;
}

int FileServer::Make(Type type, const Handle& folder, In in, Out out) {
  const int at = folder.place.get();
  const std::string name = NextName(in);
  int error = 0;
  if (type == Type::kSymlink) {
    const std::string target = in.Text();
    error = ErrnoOf(symlinkat(target.c_str(), at, name.c_str()));
  } else if (const auto mode = in.Get<mode_t>(); type == Type::kMakeFolder) {
    error = ErrnoOf(mkdirat(at, name.c_str(), mode & ALLPERMS));
  } else if (S_ISCHR(mode) || S_ISBLK(mode)) {
    error = EPERM;
  } else {
    error = ErrnoOf(mknodat(at, name.c_str(), mode, 0));
  }
  return error != 0 ? error : PutIdentity(folder.place, name, out);
}

int FileServer::Link(const Handle& folder, In in) {
  const auto file = handles_.find(in.Get<uint32_t>());
  if (file == handles_.end()) return EBADF;
  const std::string from = NameOfPlace(file->second.place);
  const std::string name = NextName(in);
  return ErrnoOf(linkat(AT_FDCWD, from.c_str(), folder.place.get(),
                        name.c_str(), AT_SYMLINK_FOLLOW));
}

int FileServer::Move(const Handle& folder, In in) {
  const std::string from = NextName(in);
  const auto other = handles_.find(in.Get<uint32_t>());
  if (other == handles_.end()) return EBADF;
  const std::string to = NextName(in);
  return ErrnoOf(renameat(folder.place.get(), from.c_str(),
                          other->second.place.get(), to.c_str()));
}

int FileServer::GetAttributes(const Handle& file, Out out) {
  constexpr uint64_t kThoseOfStat = 0x7ff;
  struct stat status = {};
  if (fstat(file.place.get(), &status) != 0) return errno;
  out.Put<uint64_t>(kThoseOfStat);
  PutIdentity(status, out);
  out.Put<uint32_t>(status.st_mode, status.st_uid, status.st_gid)
      .Put<uint64_t>(status.st_nlink, status.st_rdev, status.st_size,
                     status.st_blksize, status.st_blocks)
      .Put<timespec>(status.st_atim, status.st_mtim, status.st_ctim)
      .Put<uint64_t>(/*birth*/ 0, 0, /*generation*/ 0, /*version*/ 0);
  return 0;
}

int FileServer::ReadFolder(const Handle& folder, In in, Out out) {
  const auto offset = in.Get<off_t>();
  const auto room = in.Get<uint32_t>();
  struct stat status = {};
  if (fstat(folder.open.get(), &status) != 0 ||
      lseek(folder.open.get(), offset, SEEK_SET) < 0) {
    return errno;
  }
  alignas(dirent64) std::array<char, 8192> listing;
  const ssize_t size =
      getdents64(folder.open.get(), listing.data(), listing.size());
  if (size < 0) return errno;
  Writer entries;
  for (ssize_t at = 0; at < size;) {
    const auto* entry = reinterpret_cast<const dirent64*>(&listing[at]);
    at += entry->d_reclen;
    status.st_ino = entry->d_ino;
    status.st_mode = DTTOIF(entry->d_type);
    Writer one;
    PutIdentity(status, one);
    one.Put<uint64_t>(entry->d_off)
        .Put<uint8_t>(entry->d_type)
        .Text(entry->d_name);
    if (entries.bytes().size() + one.bytes().size() > room) break;
    entries.Bytes(one.bytes());
  }
  out.Put<uint32_t>(entries.bytes().size()).Bytes(entries.bytes());
  return 0;
}

int FileServer::PutIdentity(const Fd& place, const std::string& name, Out out) {
  struct stat status = {};
  if (fstatat(place.get(), name.c_str(), &status,
              AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) != 0) {
    return errno;
  }
  PutIdentity(status, out);
  return 0;
}

// What the protocol calls a qid: a kind, a version and a number.
void FileServer::PutIdentity(const struct stat& file, Out out) {
  constexpr uint8_t kFolder = 0x80, kLink = 0x02;
  const auto number =
      numbers_.try_emplace({file.st_dev, file.st_ino}, numbers_.size() + 1);
  // The client caches nothing of a file whose version is 0.
  out.Put<uint8_t>((S_ISDIR(file.st_mode) ? kFolder : 0) |
                   (S_ISLNK(file.st_mode) ? kLink : 0))
      .Put<uint32_t>((file.st_mtime ^ (file.st_size << 8)) << 1 | 1)
      .Put<uint64_t>(number.first->second);
}

}  // namespace pvslice
