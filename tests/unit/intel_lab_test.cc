// SPDX-License-Identifier: GPL-2.0-or-later
// What the Intel lab refuses, and the bounds of its file server.
#include <fcntl.h>

#include "lab/file_server.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TEST(IntelFlags, ThoseThatBochsCannotHonourAreRefused) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--parallel"}, "--parallel is a setting of QEMU's"},
      {{"--slowdown", "2"}, "--slowdown is a setting of QEMU's"},
      {{"--quantum", "900"}, "--quantum is a setting of QEMU's"},
      {{"--pause-cost", "3"}, "--pause-cost is a setting of QEMU's"},
      {{"--cpus", "9"}, "1 to 8 CPUs"},
      {{"--memory", "2049"}, "2048 MiB of memory at most"},
      {{"--append", "quiet kvm-amd.avic=1"}, "kvm_intel, and not kvm_amd"}};
  for (auto [words, complaint] : cases) {
    words.insert(words.begin(), {"lab", "--intel"});
    words.insert(words.end(), {"--", "true"});
    const ProcessResult result = RunTool(words);
    EXPECT_EQ(result.exit_status, kExitBadInput) << complaint;
    EXPECT_THAT(result.error, testing::HasSubstr(complaint));
  }
}

class ServedFolder : public ScratchTest {
 protected:
  using Type = ninep::Type;
  using Writer = ninep::Writer;
  static constexpr uint32_t kTop = 1, kFile = 2;

  void Attach(bool writable) {
    Write("outside", "");
    Write("served/file", "content");
    server_.emplace(scratch() / "served", writable);
    ASSERT_EQ(Ask(Type::kAttach, Writer().Put<uint32_t>(kTop)), 0);
  }

  // The errno, or 0. The rest of the answer goes to `body_`.
  int Ask(Type type, const Writer& body) {
    const std::string answer =
        server_->Answer(ninep::Message(static_cast<uint8_t>(type), 0, body));
    body_ = answer.substr(ninep::kHeaderSize);
    return answer[4] == static_cast<char>(Type::kError)
               ? ninep::Reader(body_).Get<int>()
               : 0;
  }
  int Step(uint32_t from, const std::string& name) {
    return Ask(Type::kWalk,
               Writer().Put<uint32_t>(from, kFile).Put<uint16_t>(1).Text(name));
  }
  int OpenAs(int flags) {
    return Ask(Type::kOpen, Writer().Put<uint32_t>(kFile, flags));
  }
  int Unlink(const std::string& name) {
    return Ask(Type::kUnlink,
               Writer().Put<uint32_t>(kTop).Text(name).Put<uint32_t>(0));
  }

  std::optional<FileServer> server_;
  std::string body_;
};

TEST_F(ServedFolder, AReadOnlyOneIsReadAndNeverChanged) {
  Attach(/*writable=*/false);
  ASSERT_EQ(Step(kTop, "file"), 0);
  EXPECT_EQ(OpenAs(O_RDWR), EROFS);
  EXPECT_EQ(OpenAs(O_RDONLY | O_TRUNC), EROFS);
  EXPECT_EQ(Unlink("file"), EROFS);
  ASSERT_EQ(OpenAs(O_RDONLY), 0);
  ASSERT_EQ(
      Ask(Type::kRead,
          Writer().Put<uint32_t>(kFile).Put<uint64_t>(3).Put<uint32_t>(100)),
      0);
  EXPECT_EQ(body_, Writer().Put<uint32_t>(4).Bytes("tent").bytes());
}

TEST_F(ServedFolder, NoNameLeadsOutOfIt) {
  Attach(/*writable=*/true);
  EXPECT_EQ(Step(kTop, ".."), ENOENT);
  EXPECT_EQ(Unlink("../outside"), ENOENT);
  std::filesystem::create_symlink(scratch(), scratch() / "served/link");
  ASSERT_EQ(Step(kTop, "link"), 0);
  EXPECT_EQ(OpenAs(O_RDONLY), ENXIO);
  EXPECT_EQ(Step(kFile, "outside"), ENOTDIR);
  EXPECT_EQ(Unlink("file"), 0);
}

TEST_F(ServedFolder, AMalformedRequestGetsAnError) {
  Attach(/*writable=*/true);
  EXPECT_EQ(Ask(Type::kWalk, Writer().Put<uint32_t>(kTop)), EPROTO);
  EXPECT_EQ(Step(99, "file"), EBADF);
  EXPECT_EQ(Ask(Type{250}, Writer().Put<uint32_t>(kTop)), EOPNOTSUPP);
}

}  // namespace
}  // namespace pvslice
