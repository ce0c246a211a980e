#include "controller/cli/top/screen.h"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "shared/base/clock.h"
#include "shared/base/interrupt.h"

// Its macros take names such as `erase` and `move`.
#define NCURSES_NOMACROS
#include <curses.h>

namespace wiremul {

std::unique_ptr<TopScreen> TopScreen::open() {
  if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDOUT_FILENO) == 0) return nullptr;
  SCREEN* terminal = ::newterm(nullptr, stdout, stdin);
  if (terminal == nullptr) return nullptr;
  auto opened = std::make_unique<TopScreen>(terminal);
  return ::tigetstr("cup") != nullptr ? std::move(opened) : nullptr;
}

TopScreen::TopScreen(screen* terminal) : terminal_(terminal) {
  ::cbreak();
  ::noecho();
  ::curs_set(0);
  ::keypad(stdscr, true);
  ::nodelay(stdscr, true);
}

TopScreen::~TopScreen() {
  ::endwin();
  ::delscreen(terminal_);
}

void TopScreen::show(ActivityText text) {
  text_ = std::move(text);
  draw();
}

bool TopScreen::attend(std::chrono::duration<double> time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) {
    const int key = ::getch();
    if (key == 'q' || key == 'Q' || interrupt_requested || ::isatty(STDIN_FILENO) == 0) return false;
    if (key == ERR) {
      std::this_thread::sleep_for(
          std::min<std::chrono::duration<double>>(end - Clock::now(), std::chrono::milliseconds(50)));
    } else {
      first_stage_ +=
          (key == KEY_DOWN) - (key == KEY_UP) + LINES / 2 * ((key == KEY_NPAGE) - (key == KEY_PPAGE));
      draw();
    }
  }
  return true;
}

void TopScreen::draw() {
  int line = 0;
  const auto put = [&line](const std::string& text, attr_t style) {
    ::attrset(static_cast<int>(style));
    ::mvaddnstr(line++, 0, text.c_str(), COLS);
  };
  ::erase();
  for (const std::string& text : text_.heading) put(text, &text == &text_.heading.back() ? A_BOLD : A_NORMAL);
  ++line;
  put(text_.columns, A_REVERSE);
  const int stages = static_cast<int>(text_.stages.size());
  const int shown = std::clamp(LINES - line - 1, 0, stages);
  first_stage_ = std::clamp(first_stage_, 0, stages - shown);
  for (int row = 0; row < shown; ++row) put(text_.stages[first_stage_ + row], A_NORMAL);
  line = std::max(line, LINES - 1);
  put(shown < stages ? "q quits, and the run goes on; arrow keys scroll" : "q quits, and the run goes on",
      A_DIM);
  ::refresh();
}

}  // namespace wiremul
