switchml = declare_dependency(
  link_with: [
    static_library(
      'switchml',
      'local_ports.cpp',
      'neighbours.cpp',
      'roce.cpp',
      'sessions.cpp',
      'slot_pool.cpp',
      'switchml_config.cpp',
      'switchml_program.cpp',
      dependencies: [config, dpdk_wrappers, ring_ports, switchml_wire],
    ),
    static_library(
      'switchml_kernels',
      'add_entries.cpp',
      cpp_args: simd_args,
      include_directories: root,
      dependencies: highway,
      override_options: simd_options,
    ),
  ],
  dependencies: switchml_wire,
)
