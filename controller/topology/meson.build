topology = declare_dependency(
  link_with: static_library('topology', 'fabric.cpp', 'plan.cpp', 'routes.cpp', dependencies: config),
  dependencies: config,
)
