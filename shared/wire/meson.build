wire = declare_dependency(
  link_with: static_library('wire', 'encoding.cpp', 'mac.cpp', dependencies: base),
  dependencies: base,
)
