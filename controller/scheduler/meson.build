host_reference = declare_dependency(
  link_with: static_library(
    'host_reference',
    'host_reference.cpp',
    dependencies: terms,
    override_options: 'optimization=3',
  ),
  dependencies: [terms, wire],
)

scheduler = declare_dependency(
  link_with: static_library(
    'scheduler',
    'cutter.cpp',
    'job_memory.cpp',
    'lanes.cpp',
    'scheduler.cpp',
    dependencies: dpdk_wrappers,
  ),
  dependencies: dpdk_wrappers,
)
