base = declare_dependency(
  link_with: static_library('base', 'files.cpp', 'forked.cpp', 'mapping.cpp', include_directories: root, dependencies: spdlog),
  include_directories: root,
  dependencies: [spdlog, threads],
)
