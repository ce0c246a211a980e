switchml_wire = declare_dependency(
  link_with: static_library('switchml_wire', 'cable_file.cpp', dependencies: base),
  dependencies: base,
)
