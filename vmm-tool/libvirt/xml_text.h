// SPDX-License-Identifier: GPL-2.0-or-later
// An XML document as text, with the positions of its elements, for edits that
// leave every other byte alone.
#ifndef PVSLICE_LIBVIRT_XML_TEXT_H_
#define PVSLICE_LIBVIRT_XML_TEXT_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pvslice {

inline constexpr size_t kLargestXml = 4 << 20;
inline constexpr int kDeepestXml = 64;

struct XmlElement {
  std::string space;   // The namespace's URI.
  std::string prefix;  // With its colon, if there is one.
  std::string name;
  std::map<std::string, std::string> attributes;  // Those in no namespace.
  std::vector<XmlElement> children;
  // Offsets in the text. The middle two are `end` in <empty/>.
  size_t begin = 0;
  size_t content_begin = 0;
  size_t content_end = 0;
  size_t end = 0;

  std::string Attribute(const std::string& key) const;
  // The first such child, or null.
  const XmlElement* Child(const std::string& child_name,
                          const std::string& child_space = "") const;
};

// Every edit parses the text again, which ends the life of all elements.
class XmlText {
 public:
  // In any encoding that libxml2 knows. A DOCTYPE, and so every entity of the
  // document's own, is refused. Errors start with "LINE: ".
  static absl::StatusOr<XmlText> Parse(std::string bytes);

  const XmlElement& root() const { return root_; }
  // In the encoding that it came in.
  absl::StatusOr<std::string> Bytes() const;

  // The markup is given in lines, with a tab for each level and ' for quotes,
  // and takes on the document's own layout.
  using Markup = std::vector<std::string>;
  absl::Status Append(const XmlElement& parent, const Markup& markup);
  absl::Status InsertAfter(const XmlElement& sibling, const Markup& markup);
  absl::Status Replace(const XmlElement& element, const std::string& markup);
  // With its lines, if nothing else is on them.
  absl::Status Remove(const XmlElement& element);
  // Removes from the element's start tag the first `part` that a comma or a
  // quote follows.
  absl::Status RemoveFromTag(const XmlElement& element,
                             const std::string& part);

  // It has nothing but white space in it, not even a comment.
  bool IsBlank(const XmlElement& element) const;

 private:
  absl::Status Splice(size_t begin, size_t end, const std::string& text);
  absl::Status Reparse();
  // Where the line starts if only blanks precede `at` on it; otherwise npos.
  size_t BlankSince(size_t at) const;
  // Where the next line starts if only blanks follow `at`; otherwise npos.
  size_t BlankUntil(size_t at) const;
  std::string IndentOf(const XmlElement& element) const;
  std::string AsLines(const Markup& markup, const std::string& indent) const;
  std::string Inline(const Markup& markup) const;
  std::string Newline() const;

  std::string text_;  // In UTF-8.
  std::string encoding_;
  XmlElement root_;
};

// Text that stays text in an attribute or an element.
std::string XmlEscape(const std::string& text);

}  // namespace pvslice

#endif  // PVSLICE_LIBVIRT_XML_TEXT_H_
