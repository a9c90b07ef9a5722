// SPDX-License-Identifier: GPL-2.0-or-later
// The elements that the report's page is made of.
#ifndef PVSLICE_REPORT_HTML_H_
#define PVSLICE_REPORT_HTML_H_

#include <string>

#include "base/table.h"

namespace pvslice {

// Arguments named `html` are markup; all others are text, and are escaped.

// Empty if `text` is. Each line of the text stays a line of the source.
std::string Element(const char* tag, const std::string& text,
                    const char* css_class = "");

// These are empty if `html` is.
std::string Division(const std::string& css_class, const std::string& html);
std::string Figure(const std::string& caption, const std::string& html);
std::string Folded(const std::string& summary, const std::string& html);

// Empty if it has no rows.
std::string TableAsHtml(const Table& table);

}  // namespace pvslice

#endif  // PVSLICE_REPORT_HTML_H_
