// SPDX-License-Identifier: GPL-2.0-or-later
// A drawing that works both inside a page and as a file of its own.
#ifndef PVSLICE_REPORT_SVG_H_
#define PVSLICE_REPORT_SVG_H_

#include <string>
#include <vector>

namespace pvslice {

// Text that stays text in HTML and XML, between tags or in a quoted attribute.
std::string EscapeMarkup(const std::string& text);

struct Point {
  double x = 0;
  double y = 0;
};

inline constexpr const char* kInk = "#1f2933";
inline constexpr const char* kFaintInk = "#616e7c";
inline constexpr const char* kGridColour = "#e4e7eb";

// Lengths are in pixels. All text is escaped; a `tip` shows under the pointer.
class Svg {
 public:
  enum class Anchor { kStart, kMiddle, kEnd };

  void Line(Point from, Point to, const char* colour, double width = 1);
  void Polyline(const std::vector<Point>& points, const char* colour);
  void Box(Point corner, Point size, const char* colour,
           const std::string& tip = "");
  void Dot(Point centre, const char* colour, bool filled,
           const std::string& tip = "");
  // Points down at `point`.
  void Arrow(Point point, const char* colour, const std::string& tip = "");
  // Centred vertically on `at`. Cut short with an ellipsis to fit in `room`.
  void Text(Point at, const std::string& text, Anchor anchor = Anchor::kStart,
            const char* colour = kInk, double room = 1000);

  // A finished drawing, inside this one.
  void Inset(Point corner, const std::string& drawing);

  // A generous guess, since the reader's fonts are unknown.
  static double TextWidth(const std::string& text);

  // `label` describes the picture to those who cannot see it.
  std::string Finish(Point size, const std::string& label) const;

 private:
  std::string body_;
};

// Lays out a key from left to right, and wraps it.
class Legend {
 public:
  Legend(Svg& svg, Point start, double right)
      : svg_(svg), left_(start.x), right_(right), next_(start) {}

  // Writes the name, and returns the centre of the room for its symbol.
  Point Add(const std::string& name);
  void AddSwatch(const std::string& name, const char* colour);
  double bottom() const { return next_.y + 12; }

 private:
  Svg& svg_;
  double left_;
  double right_;
  Point next_;
};

}  // namespace pvslice

#endif  // PVSLICE_REPORT_SVG_H_
