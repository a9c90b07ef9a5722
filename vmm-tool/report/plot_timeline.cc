// SPDX-License-Identifier: GPL-2.0-or-later
// The picture of which vCPU had which CPU.
#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "report/axis.h"
#include "report/cases.h"
#include "report/plots.h"

namespace pvslice {
namespace {

using Anchor = Svg::Anchor;

constexpr double kPanelWidth = 500;
constexpr double kLaneHeight = 34;
constexpr double kBarHeight = 20;
constexpr const char* kNeighbourColour = "#d9dee3";

struct Style {
  const char* name;
  const char* colour;
};

constexpr std::array<Style, 4> kStates = {{{"running", "#0b6bcb"},
                                           {"spinning", "#d9600b"},
                                           {"granted", "#0a8a62"},
                                           {"borrowed", "#a23fb0"}}};
constexpr std::array<Style, 4> kMarks = {{{"holder preempted", "#c2274b"},
                                          {"grant", "#0a8a62"},
                                          {"give-back", kInk},
                                          {"yield", "#a23fb0"}}};

const char* ColourOf(const std::array<Style, 4>& styles,
                     const std::string& name) {
  for (const Style& style : styles) {
    if (name == style.name) return style.colour;
  }
  return kFaintInk;
}

// What the panels share, so that they can be compared by eye.
struct Frame {
  std::map<int, double> lanes;  // From a CPU to the top of its bars.
  double end_us = 0;
  double height = 0;
};

Frame FrameOf(const std::vector<Timeline>& timelines) {
  Frame frame;
  for (const Timeline& timeline : timelines) {
    for (const TimelineSpan& span : timeline.spans) {
      frame.lanes[span.cpu];
      frame.end_us = std::max(frame.end_us, span.end_us);
    }
    for (const TimelineMark& mark : timeline.marks) {
      frame.lanes[mark.cpu];
      frame.end_us = std::max(frame.end_us, mark.at_us);
    }
  }
  frame.height = 32;
  for (auto& [cpu, top] : frame.lanes) {
    top = frame.height;
    frame.height += kLaneHeight;
  }
  frame.height += 22;
  return frame;
}

void DrawSpan(Svg& svg, const TimelineSpan& span, const PlotAxis& axis,
              double top) {
  const bool neighbour = span.vm == "neighbour";
  const double left = axis.Position(span.start_us / 1000);
  // A grant can be far shorter than a pixel.
  const double width = std::max(1.5, axis.Position(span.end_us / 1000) - left);
  svg.Box({left, top}, {width, kBarHeight},
          neighbour ? kNeighbourColour : ColourOf(kStates, span.state),
          absl::StrFormat("%s vCPU %d, %s, %.0f µs", span.vm, span.vcpu,
                          span.state, span.end_us - span.start_us));
  if (!neighbour && width > 14) {
    svg.Text({left + width / 2, top + kBarHeight / 2}, absl::StrCat(span.vcpu),
             Anchor::kMiddle, "#fff");
  }
}

void DrawPanel(Svg& svg, const Timeline& timeline, const Frame& frame,
               Point corner) {
  const PlotAxis axis(PlotAxis::Scale::kLinear, 0, frame.end_us / 1000,
                      corner.x + 56, corner.x + kPanelWidth - 24);
  svg.Text({corner.x + 56, corner.y + 9}, timeline.variant, Anchor::kStart,
           kInk, kPanelWidth - 80);
  axis.Draw(svg, corner.y + 22, corner.y + frame.height - 30,
            TickWithSuffix(" ms"));
  for (const auto& [cpu, top] : frame.lanes) {
    svg.Text({corner.x + 50, corner.y + top + kBarHeight / 2},
             absl::StrCat("CPU ", cpu), Anchor::kEnd, kFaintInk);
  }
  // The short states go on top, where their neighbours cannot cover them.
  for (const bool on_top : {false, true}) {
    for (const TimelineSpan& span : timeline.spans) {
      if ((span.state == "granted" || span.state == "borrowed") == on_top) {
        DrawSpan(svg, span, axis, corner.y + frame.lanes.at(span.cpu));
      }
    }
  }
  for (const TimelineMark& mark : timeline.marks) {
    const Point at = {axis.Position(mark.at_us / 1000),
                      corner.y + frame.lanes.at(mark.cpu)};
    // A give-back follows its grant too closely to share the upper edge.
    if (mark.what == "give-back") {
      svg.Line({at.x, at.y + kBarHeight}, {at.x, at.y + kBarHeight + 5}, kInk,
               2);
    } else {
      svg.Arrow(at, ColourOf(kMarks, mark.what), mark.what);
    }
  }
}

void DrawKey(Svg& svg, Legend& legend) {
  for (const Style& state : kStates) legend.AddSwatch(state.name, state.colour);
  legend.AddSwatch("neighbour", kNeighbourColour);
  for (const Style& mark : kMarks) {
    const Point at = legend.Add(mark.name);
    if (mark.name == std::string("give-back")) {
      svg.Line({at.x, at.y - 3}, {at.x, at.y + 3}, mark.colour, 2);
    } else {
      svg.Arrow({at.x, at.y + 4}, mark.colour);
    }
  }
}

}  // namespace

std::string PlotTimelines(const RunHeader& header,
                          const CaseAnalysis& analysis) {
  const Frame frame = FrameOf(analysis.timelines);
  if (frame.lanes.empty()) return "";
  Svg svg;
  Point corner = {-kPanelWidth, 0};
  for (const Timeline& timeline : analysis.timelines) {
    corner = corner.x < kPanelWidth ? Point{corner.x + kPanelWidth, corner.y}
                                    : Point{0, corner.y + frame.height};
    DrawPanel(svg, timeline, frame, corner);
  }
  Legend legend(svg, {56, corner.y + frame.height + 6}, 2 * kPanelWidth);
  DrawKey(svg, legend);
  const std::string caption =
      absl::StrCat(header.experiment, ": ", CaseLabel(analysis.name),
                   header.emulated() ? ", on an emulated host" : "",
                   ". Numbers are the measured VM's vCPUs.");
  svg.Text({56, legend.bottom() + 10}, caption, Anchor::kStart, kFaintInk,
           2 * kPanelWidth - 56);
  return svg.Finish({2 * kPanelWidth, legend.bottom() + 22},
                    "Which vCPU ran on which CPU");
}

}  // namespace pvslice
