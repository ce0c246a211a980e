# shellcheck shell=bash
# What the scripts share. Source it; it prints only on stderr.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${WIREMUL_BUILD:-$repository/build}")
tools=$HOME/.cache/wiremul

say() { echo "${0##*/}: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

# llama.cpp's environment comes last, because it brings its own copies of system programs.
use_test_tools() { PATH=$tools/venv/bin:$PATH:/usr/sbin:/sbin:$tools/llama/bin; }

configure_build() {
  [[ -f $build/build.ninja ]] || meson setup "$build" "$repository" -Dunity=on -Dunity_size=32 >&2
}

# build_targets TARGET...
build_targets() {
  # A unity file takes up to 2 GB to compile.
  local jobs
  jobs=$(awk -v cpus="$(nproc)" '/^MemAvailable/ { n = int($2 / 2e6); print (n < 1 ? 1 : n < cpus ? n : cpus) }' /proc/meminfo)
  ninja -C "$build" -j "$jobs" "$@" >&2
}

# It never asks for a password: without hugepages wiremul runs as threads, and says so.
try_to_reserve_hugepages() {
  if ((EUID == 0)) || sudo -n true 2>/dev/null; then
    "$repository/scripts/setup" || say "going on without more hugepages"
  fi
}

# build_and_measure PYTHON-PACKAGE ARGUMENT...: it does not return.
build_and_measure() {
  "$repository/scripts/prerequisites" test
  use_test_tools
  configure_build
  build_targets wiremul wiremul-{planner,tx,rx,switch}
  try_to_reserve_hugepages
  PYTHONPATH=$repository/scripts exec python -m "$1" --wiremul "$build/wiremul" "${@:2}"
}
