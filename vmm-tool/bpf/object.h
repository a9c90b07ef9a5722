// SPDX-License-Identifier: GPL-2.0-or-later
// One of our BPF object files, from its bytes until it leaves the kernel.
#ifndef PVSLICE_BPF_OBJECT_H_
#define PVSLICE_BPF_OBJECT_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"

struct bpf_link;
struct bpf_map;
struct bpf_object;

// Defines `function`, which returns what pvslice_embed_bpf() linked as `name`.
#define PVSLICE_EMBEDDED_BPF(function, name)                       \
  extern "C" const char _binary_##name##_bpf_start[];              \
  extern "C" const char _binary_##name##_bpf_end[];                \
  static std::string_view function() {                             \
    return {_binary_##name##_bpf_start, _binary_##name##_bpf_end}; \
  }

namespace pvslice {

// A map that is pinned at `path`, for reading. It is invalid if there is none,
// or without root.
Fd OpenPinnedMap(const Path& path);

class BpfObject {
 public:
  // `bytes` must outlive the result.
  static absl::StatusOr<BpfObject> Open(const char* name,
                                        std::string_view bytes);

  bpf_object* get() const { return object_.get(); }

  // The map must exist. A section of variables is a map too, as in ".bss".
  bpf_map* Map(const char* name) const;

  // Exit code 77 without root or the kernel's BTF. Another failure ends with
  // the last lines of what libbpf and the verifier said.
  absl::Status Load();

  // Attaches a loaded program where its section says, until this ends.
  absl::Status Attach(const char* program);

 private:
  struct Closer {
    void operator()(bpf_object* object) const;
    void operator()(bpf_link* link) const;
  };

  explicit BpfObject(bpf_object* object) : object_(object) {}

  std::unique_ptr<bpf_object, Closer> object_;
  std::vector<std::unique_ptr<bpf_link, Closer>> links_;
};

}  // namespace pvslice

#endif  // PVSLICE_BPF_OBJECT_H_
