dpdk_wrappers = declare_dependency(
  link_with: static_library(
    'dpdk_wrappers',
    'eal.cpp',
    'objects.cpp',
    'port.cpp',
    'recorder.cpp',
    'run_folder.cpp',
    'worker.cpp',
    dependencies: [contract, dpdk],
  ),
  dependencies: [contract, dpdk],
)
