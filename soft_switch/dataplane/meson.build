term_adder = static_library(
  'term_adder',
  '../p4/add_terms.cpp',
  dependencies: [highway, wire],
  cpp_args: simd_args,
  override_options: simd_options,
)

dataplane = declare_dependency(
  link_with: static_library(
    'dataplane',
    'dataplane.cpp',
    'fault_injector.cpp',
    'filter_table.cpp',
    'forwarder.cpp',
    'program_ports.cpp',
    'tables.cpp',
    '../p4/register_adder.cpp',
    link_with: term_adder,
    dependencies: dpdk_wrappers,
  ),
  dependencies: dpdk_wrappers,
)
