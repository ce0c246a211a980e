machine = declare_dependency(
  link_with: static_library('machine', 'machine.cpp', 'port_claims.cpp', dependencies: config),
  dependencies: config,
)
