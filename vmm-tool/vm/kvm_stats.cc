// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/kvm_stats.h"

#include <linux/kvm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"

namespace pvslice {
namespace {

absl::Status ReadAt(int fd, void* data, size_t size, off_t offset) {
  if (pread(fd, data, size, offset) == static_cast<ssize_t>(size))
    return absl::OkStatus();
  return ErrnoFailed("cannot read KVM's statistics");
}

}  // namespace

absl::StatusOr<KvmStats> KvmStats::Attach(pid_t qemu) {
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, qemu, 0)));
  KvmStats stats;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", qemu, "/fd"), ignored)) {
    int number = 0;
    if (!absl::StrContains(
            std::filesystem::read_symlink(entry, ignored).string(),
            "kvm-vcpu-stats") ||
        !absl::SimpleAtoi(entry.path().filename().string(), &number)) {
      continue;
    }
    Fd fd(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)));
    if (!fd.valid()) return ErrnoFailed("cannot borrow QEMU's statistics");
    stats.vcpus_.push_back(std::move(fd));
  }
  if (stats.vcpus_.empty()) {
    return CannotRunHere(
        "QEMU has no KVM statistics open; they need Linux 5.14 and QEMU 8.1");
  }
  RETURN_IF_ERROR(stats.ReadLayout(stats.vcpus_.front().get()));
  return stats;
}

absl::Status KvmStats::ReadLayout(int fd) {
  kvm_stats_header header = {};
  RETURN_IF_ERROR(ReadAt(fd, &header, sizeof header, 0));
  data_offset_ = header.data_offset;
  // In C++, sizeof counts an empty member in front of the flexible array.
  constexpr size_t kFixedPart =
      offsetof(kvm_stats_desc, bucket_size) + sizeof(uint32_t);
  const size_t stride = kFixedPart + header.name_size;
  std::string table(stride * header.num_desc, '\0');
  RETURN_IF_ERROR(ReadAt(fd, table.data(), table.size(), header.desc_offset));
  for (size_t at = 0; at < table.size(); at += stride) {
    kvm_stats_desc entry = {};
    std::memcpy(&entry, &table[at], kFixedPart);
    if ((entry.flags & KVM_STATS_TYPE_MASK) != KVM_STATS_TYPE_CUMULATIVE)
      continue;
    const size_t word = entry.offset / sizeof(uint64_t);
    word_of_[&table[at + kFixedPart]] = word;
    data_words_ = std::max(data_words_, word + 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<Counters> KvmStats::Read() const {
  std::vector<uint64_t> sum(data_words_);
  std::vector<uint64_t> data(data_words_);
  for (const Fd& vcpu : vcpus_) {
    RETURN_IF_ERROR(ReadAt(vcpu.get(), data.data(),
                           data.size() * sizeof data[0], data_offset_));
    for (size_t i = 0; i < data.size(); ++i) sum[i] += data[i];
  }
  Counters counters;
  for (const auto& [name, word] : word_of_) counters[name] = sum[word];
  return counters;
}

}  // namespace pvslice
