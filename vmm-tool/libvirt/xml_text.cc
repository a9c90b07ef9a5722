// SPDX-License-Identifier: GPL-2.0-or-later
#include "libvirt/xml_text.h"

#include <iconv.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"

namespace pvslice {
namespace {

constexpr size_t kNowhere = std::string::npos;

absl::StatusOr<std::string> Recode(std::string text, const char* from,
                                   const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return BadInput("1: cannot convert from ", from, " to ", to);
  std::string result(4 * text.size(), '\0');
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

// libxml2's handlers. The offsets mean something only in UTF-8.
class TreeBuilder {
 public:
  static absl::StatusOr<TreeBuilder> Parse(const std::string& text,
                                           int options) {
    if (text.empty()) return BadInput("1: bad XML: it is empty");
    const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(
        xmlCreateMemoryParserCtxt(text.data(), static_cast<int>(text.size())),
        xmlFreeParserCtxt);
    if (parser == nullptr) return Failed("1: cannot start the XML parser");
    TreeBuilder builder(text, parser.get());
    xmlCtxtUseOptions(parser.get(), options | XML_PARSE_NONET);
    *parser->sax = {.internalSubset = Doctype,
                    .initialized = XML_SAX2_MAGIC,
                    .startElementNs = Start,
                    .endElementNs = End};
    parser->userData = &builder;
    // Errors in decoding go only to this handler.
    xmlSetStructuredErrorFunc(&builder, [](void* self, auto* error) {
      if (error->level == XML_ERR_WARNING) return;
      static_cast<TreeBuilder*>(self)->Note(absl::StrCat(
          "bad XML: ", absl::StripAsciiWhitespace(error->message)));
    });
    xmlParseDocument(parser.get());
    xmlSetStructuredErrorFunc(nullptr, nullptr);
    if (!builder.error_.empty()) return BadInput(builder.error_);
    return builder;
  }

  XmlElement& root() { return open_.front().children.front(); }
  const std::string& encoding() const { return encoding_; }

 private:
  TreeBuilder(absl::string_view text, xmlParserCtxt* parser)
      : text_(text), parser_(parser) {}

  static std::string Text(const xmlChar* text) {
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
  }

  size_t Offset() const {
    const xmlParserInput& input = *parser_->input;
    return std::min<size_t>(text_.size(),
                            input.consumed + (input.cur - input.base));
  }

  void Note(const std::string& error) {
    if (error_.empty())
      error_ = absl::StrCat(parser_->input->line, ": ", error);
  }

  void Refuse(const std::string& why) {
    Note(why);
    xmlStopParser(parser_);
  }

  // The parser stands at the tag's > or />. No < can be inside a tag.
  static void Start(void* data, const xmlChar* name, const xmlChar* prefix,
                    const xmlChar* space, int, const xmlChar**, int count, int,
                    const xmlChar** attributes) {
    auto& self = *static_cast<TreeBuilder*>(data);
    if (const xmlCharEncodingHandler* decoder =
            self.parser_->input->buf->encoder)
      self.encoding_ = decoder->name;
    XmlElement& element = self.open_.emplace_back(XmlElement{
        Text(space), prefix == nullptr ? "" : Text(prefix) + ":", Text(name)});
    // Each is a name, a prefix, a namespace, and both ends of a value.
    for (; count > 0; --count, attributes += 5) {
      if (attributes[2] != nullptr) continue;
      element.attributes[Text(attributes[0])].assign(attributes[3],
                                                     attributes[4]);
    }
    element.begin = self.text_.rfind('<', self.Offset());
    element.content_begin = self.text_.find('>', self.Offset()) + 1;
    if (self.open_.size() > kDeepestXml + 1)
      self.Refuse(absl::StrCat("elements are nested more than the limit of ",
                               kDeepestXml, " deep"));
  }

  static void End(void* data, const xmlChar*, const xmlChar*, const xmlChar*) {
    auto& self = *static_cast<TreeBuilder*>(data);
    XmlElement element = std::move(self.open_.back());
    self.open_.pop_back();
    element.end = self.Offset();
    element.content_end =
        std::max(element.content_begin, self.text_.rfind('<', element.end - 1));
    self.open_.back().children.push_back(std::move(element));
  }

  static void Doctype(void* data, const xmlChar*, const xmlChar*,
                      const xmlChar*) {
    static_cast<TreeBuilder*>(data)->Refuse(
        "a DOCTYPE, and the entities that it can declare, are not accepted");
  }

  absl::string_view text_;
  xmlParserCtxt* parser_;
  std::vector<XmlElement> open_ = std::vector<XmlElement>(1);
  std::string encoding_ = "UTF-8";
  std::string error_;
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
  ASSIGN_OR_RETURN(const TreeBuilder parsed, TreeBuilder::Parse(bytes, 0));
  XmlText document;
  document.encoding_ = parsed.encoding();
  ASSIGN_OR_RETURN(document.text_, Recode(std::move(bytes),
                                          document.encoding_.c_str(), "UTF-8"));
  RETURN_IF_ERROR(document.Reparse());
  return document;
}

absl::Status XmlText::Reparse() {
  // With no DOCTYPE, the only entities to substitute are XML's own.
  ASSIGN_OR_RETURN(
      TreeBuilder parsed,
      TreeBuilder::Parse(text_, XML_PARSE_IGNORE_ENC | XML_PARSE_NOENT));
  root_ = std::move(parsed.root());
  return absl::OkStatus();
}

absl::StatusOr<std::string> XmlText::Bytes() const {
  return Recode(text_, "UTF-8", encoding_.c_str());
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
  size_t at = text_.find(part, element.begin);
  while (at < element.content_begin &&
         !absl::StrContains(",'\"", text_[at + part.size()]))
    at = text_.find(part, at + 1);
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
