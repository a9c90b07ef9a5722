// SPDX-License-Identifier: GPL-2.0-or-later
#include "libvirt/xml_text.h"

#include <expat.h>
#include <iconv.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace pvslice {
namespace {

constexpr size_t kNowhere = std::string::npos;
constexpr char kSeparator = '\n';

absl::StatusOr<std::string> Recode(std::string text, const char* from,
                                   const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return ErrnoFailed("cannot convert UTF-16");
  std::string result(2 * text.size(), '\0');
  char* in = text.data();
  char* out = result.data();
  size_t in_left = text.size();
  size_t out_left = result.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return BadInput("1: it is not valid ", from);
  result.resize(result.size() - out_left);
  return result;
}

// Expat's handlers.
struct TreeBuilder {
  XML_Parser parser;
  std::vector<XmlElement> open = std::vector<XmlElement>(1);
  std::string refusal;

  void Refuse(std::string why) {
    refusal = std::move(why);
    XML_StopParser(parser, XML_FALSE);
  }

  static void Start(void* data, const char* name, const char** attributes) {
    auto& self = *static_cast<TreeBuilder*>(data);
    XmlElement& element = self.open.emplace_back();
    const std::vector<std::string> parts = absl::StrSplit(name, kSeparator);
    element.name = parts[parts.size() == 1 ? 0 : 1];
    if (parts.size() > 1) element.space = parts[0];
    if (parts.size() > 2) element.prefix = parts[2] + ":";
    for (; *attributes != nullptr; attributes += 2) {
      if (!absl::StrContains(attributes[0], kSeparator))
        element.attributes[attributes[0]] = attributes[1];
    }
    element.begin = XML_GetCurrentByteIndex(self.parser);
    element.content_begin =
        element.begin + XML_GetCurrentByteCount(self.parser);
    if (self.open.size() > kDeepestXml + 1)
      self.Refuse(absl::StrCat("elements are nested more than the limit of ",
                               kDeepestXml, " deep"));
  }

  static void End(void* data, const char*) {
    auto& self = *static_cast<TreeBuilder*>(data);
    XmlElement element = std::move(self.open.back());
    self.open.pop_back();
    element.content_end = XML_GetCurrentByteIndex(self.parser);
    element.end = element.content_end + XML_GetCurrentByteCount(self.parser);
    self.open.back().children.push_back(std::move(element));
  }

  static void Doctype(void* data, const char*, const char*, const char*, int) {
    static_cast<TreeBuilder*>(data)->Refuse(
        "a DOCTYPE, and the entities that it can declare, are not accepted");
  }
};

}  // namespace

std::string XmlElement::Attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : found->second;
}

const XmlElement* XmlElement::Child(const std::string& child_name,
                                    const std::string& child_space) const {
  for (const XmlElement& child : children) {
    if (child.name == child_name && child.space == child_space) return &child;
  }
  return nullptr;
}

absl::StatusOr<XmlText> XmlText::Parse(std::string bytes) {
  if (bytes.size() > kLargestXml)
    return BadInput("1: it is larger than the limit of ", kLargestXml >> 20,
                    " MiB");
  XmlText document;
  if (bytes.starts_with("\xFF\xFE")) document.utf16_ = "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) document.utf16_ = "UTF-16BE";
  if (!document.utf16_.empty()) {
    ASSIGN_OR_RETURN(bytes, Recode(bytes, document.utf16_.c_str(), "UTF-8"));
  }
  document.text_ = std::move(bytes);
  RETURN_IF_ERROR(document.Reparse());
  return document;
}

absl::Status XmlText::Reparse() {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreateNS(utf16_.empty() ? nullptr : "UTF-8", kSeparator),
      XML_ParserFree);
  TreeBuilder builder = {parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetReturnNSTriplet(parser.get(), 1);
  XML_SetElementHandler(parser.get(), TreeBuilder::Start, TreeBuilder::End);
  XML_SetStartDoctypeDeclHandler(parser.get(), TreeBuilder::Doctype);
  if (XML_Parse(parser.get(), text_.data(), static_cast<int>(text_.size()),
                1) != XML_STATUS_OK) {
    return BadInput(
        XML_GetCurrentLineNumber(parser.get()), ": ",
        builder.refusal.empty()
            ? absl::StrCat("bad XML: ",
                           XML_ErrorString(XML_GetErrorCode(parser.get())))
            : builder.refusal);
  }
  root_ = std::move(builder.open.front().children.front());
  return absl::OkStatus();
}

absl::StatusOr<std::string> XmlText::Bytes() const {
  return utf16_.empty() ? text_ : Recode(text_, "UTF-8", utf16_.c_str());
}

absl::Status XmlText::Splice(size_t begin, size_t end,
                             const std::string& text) {
  text_.replace(begin, end - begin, text);
  return Reparse();
}

size_t XmlText::BlankSince(size_t at) const {
  const size_t last =
      at == 0 ? kNowhere : text_.find_last_not_of(" \t", at - 1);
  return last != kNowhere && (text_[last] == '\n' || text_[last] == '\r')
             ? last + 1
             : kNowhere;
}

size_t XmlText::BlankUntil(size_t at) const {
  const size_t next = text_.find_first_not_of(" \t", at);
  if (next == kNowhere || (text_[next] != '\n' && text_[next] != '\r'))
    return kNowhere;
  return next + (text_.compare(next, 2, "\r\n") == 0 ? 2 : 1);
}

std::string XmlText::IndentOf(const XmlElement& element) const {
  const size_t line = BlankSince(element.begin);
  return line == kNowhere ? "" : text_.substr(line, element.begin - line);
}

std::string XmlText::Newline() const {
  const size_t first = text_.find_first_of("\r\n");
  return first == kNowhere ? "\n"
                           : text_.substr(first, BlankUntil(first) - first);
}

std::string XmlText::Inline(const Markup& markup) const {
  const size_t quote = text_.find_first_of("'\"", root_.begin);
  std::string text;
  for (const std::string& line : markup) {
    text += absl::StrReplaceAll(
        line,
        {{"\t", ""}, {"'", quote == kNowhere ? "'" : text_.substr(quote, 1)}});
  }
  return text;
}

std::string XmlText::AsLines(const Markup& markup,
                             const std::string& indent) const {
  const std::string step =
      root_.children.empty() ? "  " : IndentOf(root_.children.front());
  std::string text;
  for (const std::string& line : markup) {
    text += indent;
    for (size_t level = 0; line[level] == '\t'; ++level) text += step;
    absl::StrAppend(&text, Inline({line}), Newline());
  }
  return text;
}

absl::Status XmlText::Append(const XmlElement& parent, const Markup& markup) {
  Markup deeper;
  for (const std::string& line : markup) deeper.push_back("\t" + line);
  const std::string indent = IndentOf(parent);
  if (const size_t line = BlankSince(parent.content_end); line != kNowhere)
    return Splice(line, line, AsLines(deeper, indent));

  const bool own_line = BlankSince(parent.begin) != kNowhere && IsBlank(parent);
  const std::string content =
      own_line ? Newline() + AsLines(deeper, indent) + indent : Inline(markup);
  if (parent.content_end != parent.end)
    return Splice(parent.content_end, parent.content_end, content);
  return Splice(
      parent.end - 2, parent.end,
      absl::StrCat(">", content, "</", parent.prefix, parent.name, ">"));
}

absl::Status XmlText::InsertAfter(const XmlElement& sibling,
                                  const Markup& markup) {
  const size_t line = BlankUntil(sibling.end);
  return line == kNowhere
             ? Splice(sibling.end, sibling.end, Inline(markup))
             : Splice(line, line, AsLines(markup, IndentOf(sibling)));
}

absl::Status XmlText::Replace(const XmlElement& element,
                              const std::string& markup) {
  return Splice(element.begin, element.end, Inline({markup}));
}

absl::Status XmlText::Remove(const XmlElement& element) {
  const size_t first = BlankSince(element.begin);
  const size_t next = BlankUntil(element.end);
  return first != kNowhere && next != kNowhere
             ? Splice(first, next, "")
             : Splice(element.begin, element.end, "");
}

absl::Status XmlText::RemoveFromTag(const XmlElement& element,
                                    const std::string& part) {
  const size_t at = text_.find(part, element.begin);
  if (at >= element.content_begin)
    return BadInput(
        "\"", part,
        "\" is written with character references; remove it by hand");
  return Splice(at, at + part.size(), "");
}

bool XmlText::IsBlank(const XmlElement& element) const {
  return text_.find_first_not_of(" \t\r\n", element.content_begin) >=
         element.content_end;
}

std::string XmlEscape(const std::string& text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"'", "&apos;"},
                                    {"\"", "&quot;"},
                                    {"\n", "&#10;"},
                                    {"\t", "&#9;"}});
}

}  // namespace pvslice
