// SPDX-License-Identifier: GPL-2.0-or-later
#include "bpf/object.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/status.h"

namespace pvslice {
namespace {

constexpr const char* kKernelTypes = "/sys/kernel/btf/vmlinux";
constexpr size_t kLongestExplanation = 3000;

// libbpf's callback takes no argument of ours.
thread_local std::string warnings;

int KeepWarning(libbpf_print_level level, const char* format, va_list values) {
  char* text = nullptr;
  if (level != LIBBPF_WARN || vasprintf(&text, format, values) < 0) return 0;
  warnings += text;
  free(text);
  if (warnings.size() > kLongestExplanation)
    warnings.erase(0, warnings.size() - kLongestExplanation);
  return 0;
}

absl::Status LibbpfFailed(const std::string& what, int error) {
  const std::string said = std::exchange(warnings, {});
  return Failed(what, ": ", strerror(error), said.empty() ? "" : "\n", said);
}

}  // namespace

Fd OpenPinnedMap(const Path& path) {
  const struct bpf_obj_get_opts options = {.sz = sizeof(options),
                                           .file_flags = BPF_F_RDONLY};
  const int map = bpf_obj_get_opts(path.c_str(), &options);
  return map >= 0 ? Fd(map) : Fd();
}

void BpfObject::Closer::operator()(bpf_object* object) const {
  bpf_object__close(object);
}

void BpfObject::Closer::operator()(bpf_link* link) const {
  bpf_link__destroy(link);
}

absl::StatusOr<BpfObject> BpfObject::Open(const char* name,
                                          std::string_view bytes) {
  libbpf_set_print(KeepWarning);
  warnings.clear();
  const bpf_object_open_opts options = {.sz = sizeof(options),
                                        .object_name = name};
  bpf_object* object =
      bpf_object__open_mem(bytes.data(), bytes.size(), &options);
  if (object == nullptr)
    return LibbpfFailed(absl::StrCat("cannot open the BPF of ", name), errno);
  return BpfObject(object);
}

bpf_map* BpfObject::Map(const char* name) const {
  return bpf_object__find_map_by_name(get(), name);
}

absl::Status BpfObject::Load() {
  if (!Exists(kKernelTypes))
    return CannotRunHere("this kernel has no BTF (", kKernelTypes, ")");
  const int error = -bpf_object__load(get());
  if (error == 0) return absl::OkStatus();
  if (error == EPERM)
    return CannotRunHere("loading BPF needs root, on the host itself");
  return LibbpfFailed(
      absl::StrCat("the kernel refuses the BPF of ", bpf_object__name(get())),
      error);
}

absl::Status BpfObject::Attach(const char* program) {
  bpf_link* link =
      bpf_program__attach(bpf_object__find_program_by_name(get(), program));
  if (link == nullptr)
    return LibbpfFailed(absl::StrCat("cannot attach ", program), errno);
  links_.emplace_back(link);
  return absl::OkStatus();
}

}  // namespace pvslice
