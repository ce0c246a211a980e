wire = declare_dependency(
  link_with: static_library('wire', 'mac.cpp', dependencies: base),
  dependencies: base,
)
