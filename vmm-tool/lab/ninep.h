// SPDX-License-Identifier: GPL-2.0-or-later
// The wire format of 9P2000.L, the protocol of Linux's 9p file system.
#ifndef PVSLICE_LAB_NINEP_H_
#define PVSLICE_LAB_NINEP_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace pvslice::ninep {

// A message is its size in 4 bytes, its type in 1, a tag in 2, and a body.
inline constexpr size_t kHeaderSize = 7;
inline constexpr uint32_t kLargestMessage = 1 << 20;

// Of requests. An answer's type is one more, or kError.
enum class Type : uint8_t {
  kError = 7,
  kStatFs = 8,
  kOpen = 12,
  kCreate = 14,
  kSymlink = 16,
  kMakeNode = 18,
  kReadLink = 22,
  kGetAttributes = 24,
  kSetAttributes = 26,
  kReadFolder = 40,
  kSync = 50,
  kLock = 52,
  kGetLock = 54,
  kLink = 70,
  kMakeFolder = 72,
  kRename = 74,
  kUnlink = 76,
  kVersion = 100,
  kAttach = 104,
  kFlush = 108,
  kWalk = 110,
  kRead = 116,
  kWrite = 118,
  kClunk = 120,
};

// Numbers are little-endian, as x86's are. Past the end, each field is zero or
// empty.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t size) {
    if (size > rest_.size()) {
      overrun_ = true;
      rest_ = {};
      return "";
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T Get() {
    T value = {};
    const std::string_view bytes = Bytes(sizeof(T));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  std::string Text() { return std::string(Bytes(Get<uint16_t>())); }

  bool overrun() const { return overrun_; }

 private:
  std::string_view rest_;
  bool overrun_ = false;
};

class Writer {
 public:
  Writer& Bytes(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  // Each value becomes a T.
  template <typename T, typename... Values>
  Writer& Put(Values... values) {
    for (const T value : {static_cast<T>(values)...})
      Bytes({reinterpret_cast<const char*>(&value), sizeof(value)});
    return *this;
  }
  Writer& Text(std::string_view text) {
    return Put<uint16_t>(text.size()).Bytes(text);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

inline std::string Message(uint8_t type, uint16_t tag, const Writer& body) {
  return Writer()
      .Put<uint32_t>(kHeaderSize + body.bytes().size())
      .Put<uint8_t>(type)
      .Put<uint16_t>(tag)
      .Bytes(body.bytes())
      .bytes();
}

}  // namespace pvslice::ninep

#endif  // PVSLICE_LAB_NINEP_H_
