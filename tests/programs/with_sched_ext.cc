// SPDX-License-Identifier: GPL-2.0-or-later
// with_sched_ext COMMAND...: runs it while sched_ext schedules the whole host.
// Only for the lab.
//
// The scheduler has a name and no programs, so it has the kernel's defaults:
// one queue for all CPUs, and turns of 20 ms.
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include <iostream>
#include <span>

#include "base/environment.h"
#include "base/process.h"
#include "base/status.h"
#include "control/patched_kernel.h"

namespace pvslice {
namespace {

constexpr int kOnlyKey = 0;

absl::StatusOr<uint32_t> FindStruct(const btf* types, const char* name) {
  const int id = btf__find_by_name_kind(types, name, BTF_KIND_STRUCT);
  if (id < 0) return Failed("this kernel has no struct ", name);
  return id;
}

absl::StatusOr<size_t> OffsetOf(const btf* types, const char* name,
                                const std::string& member) {
  ASSIGN_OR_RETURN(const uint32_t id, FindStruct(types, name));
  const btf_type* type = btf__type_by_id(types, id);
  for (uint32_t i = 0; i < btf_vlen(type); ++i) {
    if (btf__name_by_offset(types, btf_members(type)[i].name_off) == member)
      return btf_member_bit_offset(type, i) / 8;
  }
  return Failed(name, " has no member ", member);
}

// Returns the map whose only element is the scheduler.
absl::StatusOr<int> LoadScheduler() {
  const char* wrapper = "bpf_struct_ops_sched_ext_ops";
  const btf* kernel = btf__load_vmlinux_btf();
  if (kernel == nullptr) return ErrnoFailed("reading the kernel's BTF");
  ASSIGN_OR_RETURN(const uint32_t id, FindStruct(kernel, wrapper));
  ASSIGN_OR_RETURN(const size_t ops, OffsetOf(kernel, wrapper, "data"));
  ASSIGN_OR_RETURN(const size_t name,
                   OffsetOf(kernel, "sched_ext_ops", "name"));
  std::string value(btf__type_by_id(kernel, id)->size, '\0');
  value.replace(ops + name, 4, "fifo");

  // A map must come with types of its own, even if it uses none.
  btf* own = btf__new_empty();
  if (btf__add_int(own, "int", sizeof(int), 0) < 0 ||
      btf__load_into_kernel(own) != 0)
    return ErrnoFailed("loading BTF");
  const bpf_map_create_opts options = {
      .sz = sizeof(options),
      .btf_fd = static_cast<uint32_t>(btf__fd(own)),
      .btf_vmlinux_value_type_id = id};
  const int map = bpf_map_create(BPF_MAP_TYPE_STRUCT_OPS, "fifo",
                                 sizeof(kOnlyKey), value.size(), 1, &options);
  if (map < 0 || bpf_map_update_elem(map, &kOnlyKey, value.data(), 0) != 0)
    return ErrnoFailed("loading the scheduler");
  return map;
}

absl::Status RunUnderSchedExt(std::span<char*> command) {
  if (command.empty() || !InLab())
    return BadInput("usage: pvslice lab -- with_sched_ext COMMAND...");
  ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open("/"));
  ASSIGN_OR_RETURN(const int map, LoadScheduler());
  const absl::StatusOr<std::string> output =
      OutputOf({.argv = {command.begin(), command.end()}}, absl::Hours(1));
  // It is gone already if the kernel's watchdog has thrown it out.
  const bool lasted = host::SchedExtScheduler(files).has_value();
  bpf_map_delete_elem(map, &kOnlyKey);
  RETURN_IF_ERROR(output.status());
  std::cout << *output;
  return lasted ? absl::OkStatus() : Failed("the scheduler did not last");
}

}  // namespace
}  // namespace pvslice

int main(int argc, char** argv) {
  const absl::Status status =
      pvslice::RunUnderSchedExt(std::span(argv, argc).subspan(1));
  if (!status.ok()) std::cerr << "with_sched_ext: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
