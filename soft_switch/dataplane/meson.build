dataplane = declare_dependency(
  link_with: static_library(
    'dataplane',
    'dataplane.cpp',
    'fault_injector.cpp',
    'filter_table.cpp',
    'forwarder.cpp',
    'program_ports.cpp',
    'tables.cpp',
    dependencies: dpdk_wrappers,
  ),
  dependencies: dpdk_wrappers,
)
