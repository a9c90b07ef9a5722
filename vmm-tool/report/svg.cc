// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/svg.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/printable.h"

namespace pvslice {
namespace {

constexpr double kCharacterWidth = 7;

// Ends an element that was left open after its attributes.
std::string Close(const char* element, const std::string& tip) {
  if (tip.empty()) return "/>\n";
  return absl::StrCat("><title>", EscapeMarkup(tip), "</title></", element,
                      ">\n");
}

std::string Fit(const std::string& raw, double room) {
  if (Svg::TextWidth(raw) <= room) return raw;
  const std::string text = Printable(raw);
  size_t end =
      std::min(text.size(),
               static_cast<size_t>(std::max(1.0, room / kCharacterWidth) - 1));
  // Back to the start of a character.
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) {
    --end;
  }
  return text.substr(0, end) + "…";
}

}  // namespace

std::string EscapeMarkup(const std::string& text) {
  return absl::StrReplaceAll(
      Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

void Svg::Line(Point from, Point to, const char* colour, double width) {
  absl::StrAppendFormat(
      &body_,
      "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%g\"/>\n",
      from.x, from.y, to.x, to.y, colour, width);
}

void Svg::Polyline(const std::vector<Point>& points, const char* colour) {
  absl::StrAppendFormat(
      &body_,
      "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"",
      colour);
  for (const Point& point : points) {
    absl::StrAppendFormat(&body_, "%.1f,%.1f ", point.x, point.y);
  }
  body_ += "\"/>\n";
}

void Svg::Box(Point corner, Point size, const char* colour,
              const std::string& tip) {
  absl::StrAppendFormat(
      &body_,
      R"(<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"%s)",
      corner.x, corner.y, std::max(0.0, size.x), size.y, colour,
      Close("rect", tip));
}

void Svg::Dot(Point centre, const char* colour, bool filled,
              const std::string& tip) {
  absl::StrAppendFormat(
      &body_,
      R"(<circle cx="%.1f" cy="%.1f" r="3.5" stroke="%s" fill="%s" fill-opacity=".8"%s)",
      centre.x, centre.y, colour, filled ? colour : "#fff",
      Close("circle", tip));
}

void Svg::Arrow(Point point, const char* colour, const std::string& tip) {
  absl::StrAppendFormat(&body_, R"(<path d="M%.1f %.1fl-4 -8h8z" fill="%s"%s)",
                        point.x, point.y, colour, Close("path", tip));
}

void Svg::Text(Point at, const std::string& text, Anchor anchor,
               const char* colour, double room) {
  const char* side = "start";
  if (anchor != Anchor::kStart) {
    side = anchor == Anchor::kEnd ? "end" : "middle";
  }
  absl::StrAppendFormat(
      &body_,
      "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>\n",
      at.x, at.y + 4, side, colour, EscapeMarkup(Fit(text, room)));
}

double Svg::TextWidth(const std::string& text) {
  return kCharacterWidth * DisplayWidth(Printable(text));
}

void Svg::Inset(Point corner, const std::string& drawing) {
  absl::StrAppendFormat(&body_,
                        "<g transform=\"translate(%.1f %.1f)\">\n%s</g>\n",
                        corner.x, corner.y, drawing);
}

std::string Svg::Finish(Point size, const std::string& label) const {
  return absl::StrFormat(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$.0f %2$.0f" width="%1$.0f" height="%2$.0f" )"
      R"(role="img" aria-label="%3$s" font-family="system-ui,sans-serif" font-size="12">)"
      "\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%4$s</svg>\n",
      size.x, size.y, EscapeMarkup(label), body_);
}

Point Legend::Add(const std::string& name) {
  const double text_width = std::min(Svg::TextWidth(name), right_ - left_ - 16);
  if (next_.x > left_ && next_.x + 16 + text_width > right_) {
    next_ = {left_, next_.y + 18};
  }
  const Point symbol = {next_.x + 6, next_.y};
  svg_.Text({next_.x + 16, next_.y}, name, Svg::Anchor::kStart, kInk,
            text_width);
  next_.x += text_width + 28;
  return symbol;
}

void Legend::AddSwatch(const std::string& name, const char* colour) {
  const Point centre = Add(name);
  svg_.Box({centre.x - 5, centre.y - 5}, {10, 10}, colour);
}

}  // namespace pvslice
