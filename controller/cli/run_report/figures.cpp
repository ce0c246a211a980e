#include "controller/cli/run_report/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "controller/cli/report.h"

namespace wiremul {
namespace {

constexpr double kFigureWidth = 900;

std::string svg(std::string_view label, double height, std::string_view content) {
  return fmt::format(R"(<svg class="figure" role="img" aria-label="{}" viewBox="0 0 {} {}">{}</svg>)", label,
                     kFigureWidth, height, content);
}

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escape_html(text));
}

std::string svg_line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

// 1, 2 or 5 times a power of ten, so that about five of them span `range`.
double tick_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  const double rough = range / 5 / power;
  return power * (rough > 5 ? 10 : rough > 2 ? 5 : rough > 1 ? 2 : 1);
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string draw_cabling(std::span<const DrawnDevice> devices, std::span<const Cable> cables) {
  constexpr double kBoxWidth = 150, kBoxHeight = 44, kSwitchY = 80, kNicY = 180;
  struct Spot {
    double x, y;
  };
  std::map<std::string, Spot> spots;
  std::string boxes;
  for (const bool switches : {true, false}) {
    const auto count = static_cast<double>(std::ranges::count(devices, switches, &DrawnDevice::is_switch));
    double column = 0.5;
    for (const DrawnDevice& device : devices) {
      if (device.is_switch != switches) continue;
      const Spot spot = spots[device.name] = {kFigureWidth * column++ / count, switches ? kSwitchY : kNicY};
      boxes += fmt::format(R"(<rect class="device" x="{:.1f}" y="{}" width="{}" height="{}" rx="6"/>)",
                           spot.x - kBoxWidth / 2, spot.y - kBoxHeight / 2, kBoxWidth, kBoxHeight) +
               svg_text(spot.x, spot.y - 3, "middle", device.name) +
               svg_text(spot.x, spot.y + 13, "middle", device.detail);
    }
  }
  // Trunks arch, each higher than the last, so that they pass each other and the switches between.
  std::string wires;
  double arch = 0;
  for (const Cable& cable : cables) {
    const Spot from = spots.at(cable.from.device);
    const Spot to = spots.at(cable.to.device);
    const double rise = from.y == to.y ? 140 - std::fmod(28 * arch++, 100) : 0;
    wires += fmt::format(R"(<path class="cable" d="M{:.1f} {}Q{:.1f} {} {:.1f} {}"/>)", from.x, from.y,
                         (from.x + to.x) / 2, (from.y + to.y) / 2 - rise, to.x, to.y);
  }
  return svg("Cabling", kNicY + kBoxHeight, wires + boxes);
}

std::string draw_rate(std::span<const Timeline::Point> points) {
  constexpr double kLeft = 60, kRight = kFigureWidth - 30, kTop = 26, kBottom = 220;
  const auto mpps_before = [&](size_t index) {
    const double seconds = points[index].seconds - points[index - 1].seconds;
    return seconds > 0 ? static_cast<double>(points[index].frames - points[index - 1].frames) / seconds / 1e6
                       : 0;
  };
  double peak = 1e-3;
  for (size_t index = 1; index < points.size(); ++index) peak = std::max(peak, mpps_before(index));
  const double length = std::max(points.back().seconds, 1e-6);
  const double rate_step = tick_step(peak);
  const double time_step = tick_step(length);
  const int rate_ticks = static_cast<int>(std::ceil(peak / rate_step));
  const auto x_of = [&](double seconds) { return kLeft + (kRight - kLeft) * seconds / length; };
  const auto y_of = [&](double mpps) { return kBottom - (kBottom - kTop) * mpps / (rate_ticks * rate_step); };

  std::string content = svg_text(kLeft - 8, 12, "end", "Mpps");
  for (int tick = 0; tick <= rate_ticks; ++tick) {
    const double y = y_of(tick * rate_step);
    content += svg_line("grid", kLeft, y, kRight, y) +
               svg_text(kLeft - 8, y + 4, "end", fmt::format("{:g}", tick * rate_step));
  }
  for (int tick = 0; tick * time_step <= length; ++tick) {
    const double seconds = tick * time_step;
    content += svg_text(x_of(seconds), kBottom + 24, "middle",
                        length < 1 && tick != 0 ? format_seconds(seconds) : fmt::format("{:g} s", seconds));
  }
  std::string outline = fmt::format("M{} {}", kLeft, kBottom);
  for (size_t index = 1; index < points.size(); ++index) {
    const double x = x_of(points[index].seconds);
    outline += fmt::format("V{:.1f}H{:.1f}", y_of(mpps_before(index)), x);
    if (points[index].resends != points[index - 1].resends)
      content += svg_line("resend", x, kBottom + 2, x, kBottom + 9);
  }
  return svg("Frames a second over time", kBottom + 32,
             content + fmt::format(R"(<path class="rate" d="{}V{}"/>)", outline, kBottom));
}

std::string draw_share(double share) {
  return fmt::format(R"(<svg class="share" aria-hidden="true"><rect width="{:.1f}%" height="100%"/></svg>)",
                     100 * share);
}

}  // namespace wiremul
