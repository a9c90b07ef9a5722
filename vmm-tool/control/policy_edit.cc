// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_edit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "control/policy_file.h"

namespace pvslice::host {
namespace {

constexpr const char* kNewPolicyFile =
    "# See /usr/share/doc/pvslice/docs/policy.md.\nversion = 1\n";

// For printable text.
std::string TomlString(const std::string& text) {
  return absl::StrCat(
      "\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

std::string PolicyValue(std::optional<Mechanisms> own) {
  std::vector<std::string> words = PolicyAsWords(own);
  for (std::string& word : words) word = TomlString(word);
  return words.size() == 1 ? words[0]
                           : absl::StrCat("[", absl::StrJoin(words, ", "), "]");
}

// The text of a file that parses. What is added gets its kind of line ending.
class PolicyText {
 public:
  explicit PolicyText(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }

  // Comments within a list of several lines move to above its key.
  void Replace(const WrittenPolicy& old, const std::string& value) {
    const size_t begin = OffsetOf(old.begin);
    const std::string was = text_.substr(begin, OffsetOf(old.end) - begin);
    text_.replace(begin, was.size(), value);
    std::string comments;
    for (const absl::string_view line :
         absl::StrSplit(was, absl::ByAnyChar("\r\n"))) {
      if (const size_t sign = line.find('#'); sign != absl::string_view::npos)
        absl::StrAppend(&comments, line.substr(sign), "\n");
    }
    if (!comments.empty()) InsertAt(OffsetOf({old.begin.line, 1}), comments);
  }

  void InsertAfterLine(int line, const std::string& lines) {
    InsertAt(OffsetOf({line + 1, 1}), lines);
  }

  void Append(const std::string& lines) { InsertAt(text_.size(), lines); }

 private:
  size_t Start() const { return text_.starts_with("\xEF\xBB\xBF") ? 3 : 0; }

  size_t OffsetOf(TextPlace place) const {
    size_t at = Start();
    for (int line = 1; line < place.line; ++line) {
      at = text_.find('\n', at);
      if (at == std::string::npos) return text_.size();
      ++at;
    }
    const auto continues = [&] {
      return at < text_.size() && (text_[at] & 0xc0) == 0x80;
    };
    for (int column = 1; column < place.column && at < text_.size(); ++column) {
      ++at;
      while (continues()) ++at;
    }
    return at;
  }

  void InsertAt(size_t at, std::string lines) {
    if (at > Start() && text_[at - 1] != '\n') lines.insert(0, "\n");
    if (absl::StrContains(text_, "\r\n"))
      absl::StrReplaceAll({{"\n", "\r\n"}}, &lines);
    text_.insert(at, lines);
  }

  std::string text_;
};

// A crash leaves the old file or the new one, with the old owner and mode.
absl::Status SavePolicyText(const Path& name, const std::string& text) {
  const Path file = Resolved(name);  // A link stays one.
  RETURN_IF_ERROR(MakeDirectories(file.parent_path()));
  const Path partial = file.string() + ".part";
  struct stat old = {};
  const bool replaces = stat(file.c_str(), &old) == 0;
  ASSIGN_OR_RETURN(const Fd fd,
                   Open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
  absl::Status status = WithContext(WriteAll(fd.get(), text), file.string());
  if (status.ok() &&
      ((replaces && fchown(fd.get(), old.st_uid, old.st_gid) != 0) ||
       fchmod(fd.get(), replaces ? old.st_mode & 07777 : 0644) != 0 ||
       fsync(fd.get()) != 0))
    status = ErrnoFailed("cannot write " + file.string());
  if (status.ok()) status = Rename(partial, file);
  if (!status.ok()) unlink(partial.c_str());
  return status;
}

// Saves what `edit` makes of the file only if that reads back as `is_kept`.
absl::Status EditPolicyFile(
    const Path& root,
    const std::function<absl::Status(const PolicyFile&, PolicyText&)>& edit,
    const std::function<bool(const PolicyFile&)>& is_kept) {
  const Path path = root / kPolicyFile;
  ASSIGN_OR_RETURN(const std::optional<std::string> old, ReadPolicyText(path));
  PolicyText text(old.value_or(kNewPolicyFile));
  ASSIGN_OR_RETURN(const PolicyFile before, ParsePolicyFile(text.text(), path));
  RETURN_IF_ERROR(edit(before, text));
  if (text.text().size() > kMostPolicyBytes)
    return BadInput(path.string(), " would pass the limit of ",
                    kMostPolicyBytes, " bytes");
  const absl::StatusOr<PolicyFile> after = ParsePolicyFile(text.text(), path);
  if (!after.ok() || !is_kept(*after))
    return BadInput(
        "cannot add to ", path.string(),
        "; begin each of its rules with [[rule]], or edit it by hand");
  return SavePolicyText(path, text.text());
}

bool SinglesOut(const Rule& rule, const RunningVms& all, const VmProcess& vm) {
  return rule.names.size() + rule.ids.size() + rule.uuids.size() == 1 &&
         !rule.limited.has_value() &&
         std::ranges::all_of(all, [&](const VmProcess* each) {
           return rule.Matches(*each) == (each == &vm);
         });
}

// The lines of a rule that will find this VM again, and no other.
absl::StatusOr<std::string> LinesNaming(const RunningVms& all,
                                        const VmProcess& vm,
                                        const std::string& word) {
  const Identity& identity = vm.identity;
  const Rule by_name = {.names = {identity.name}};
  const Rule by_id = {.ids = {identity.id}};
  const Rule by_uuid = {.uuids = {identity.uuid}};
  std::vector<const Rule*> ways = {&by_name, &by_uuid, &by_id};
  // Proxmox lets names repeat. A transient domain gets a new UUID at each
  // start.
  if (identity.manager == Manager::kProxmox ||
      (word == identity.id && word != identity.name &&
       identity.manager != Manager::kKubeVirt))
    ways.insert(ways.begin(), &by_id);
  if (absl::EqualsIgnoreCase(word, identity.uuid))
    ways.insert(ways.begin(), &by_uuid);
  for (const Rule* way : ways) {
    const auto [key, value] = way == &by_name ? std::pair("name", identity.name)
                              : way == &by_id
                                  ? std::pair("id", identity.id)
                                  : std::pair("uuid", identity.uuid);
    if (value.empty() || Printable(value) != value ||
        !SinglesOut(*way, all, vm))
      continue;
    return absl::StrCat(key, " = ", TomlString(value),
                        value == vm.name ? "" : "  # " + Printable(vm.name),
                        "\n");
  }
  return BadInput(vm.name,
                  " has no name, ID or UUID of its own, so no rule could find "
                  "it again; start it with one");
}

}  // namespace

absl::Status KeepVmPolicy(const Path& root, const RunningVms& all,
                          const VmProcess& vm, const std::string& word,
                          std::optional<Mechanisms> own) {
  const auto edit = [&](const PolicyFile& file, PolicyText& text) {
    if (const Rule* rule = file.RuleFor(vm);
        rule != nullptr && SinglesOut(*rule, all, vm)) {
      text.Replace(*rule->policy, PolicyValue(own));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string naming, LinesNaming(all, vm, word));
    text.Append(absl::StrCat("\n[[rule]]\n", naming,
                             "policy = ", PolicyValue(own), "\n"));
    return absl::OkStatus();
  };
  return EditPolicyFile(root, edit, [&](const PolicyFile& file) {
    const Rule* rule = file.RuleFor(vm);
    return rule != nullptr && file.PolicyOf(*rule, 0) == own;
  });
}

absl::Status KeepDefaultPolicy(const Path& root, Mechanisms policy) {
  const auto edit = [&](const PolicyFile& file, PolicyText& text) {
    if (file.host_default) {
      text.Replace(*file.host_default, PolicyValue(policy));
    } else {
      text.InsertAfterLine(
          file.version_line,
          absl::StrCat("default = ", PolicyValue(policy), "\n"));
    }
    return absl::OkStatus();
  };
  return EditPolicyFile(root, edit, [&](const PolicyFile& file) {
    return file.host_default && file.Default(0) == policy;
  });
}

}  // namespace pvslice::host
