// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "report/prose.h"
#include "report/svg.h"

namespace pvslice {
namespace {

std::string EvenIfEmpty(const char* tag, const std::string& text,
                        const std::string& css_class) {
  std::vector<std::string> lines = LinesOf(text);
  for (std::string& line : lines) line = EscapeMarkup(line);
  return absl::StrCat("<", tag,
                      css_class.empty() ? "" : " class=\"" + css_class + "\"",
                      ">", absl::StrJoin(lines, "\n"), "</", tag, ">\n");
}

}  // namespace

std::string Element(const char* tag, const std::string& text,
                    const char* css_class) {
  return text.empty() ? "" : EvenIfEmpty(tag, text, css_class);
}

std::string Division(const std::string& css_class, const std::string& html) {
  if (html.empty()) return "";
  return absl::StrCat("<div class=\"", css_class, "\">\n", html, "</div>\n");
}

std::string Figure(const std::string& caption, const std::string& html) {
  if (html.empty()) return "";
  return absl::StrCat("<figure>\n", Element("figcaption", caption), html,
                      "</figure>\n");
}

std::string Folded(const std::string& summary, const std::string& html) {
  if (html.empty()) return "";
  return absl::StrCat("<details>\n", Element("summary", summary), html,
                      "</details>\n");
}

std::string TableAsHtml(const Table& table) {
  if (table.rows.empty()) return "";
  std::string html = "<table>\n<tr>";
  for (const Table::Column& column : table.columns) {
    html += EvenIfEmpty("th", column.heading, column.numeric ? "number" : "");
  }
  for (const auto& row : table.rows) {
    html += "</tr>\n<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      html +=
          EvenIfEmpty("td", row[i], table.columns[i].numeric ? "number" : "");
    }
  }
  return Division("scrolls", html + "</tr>\n</table>\n");
}

}  // namespace pvslice
