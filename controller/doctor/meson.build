doctor = declare_dependency(
  link_with: static_library(
    'doctor',
    'host_checks.cpp',
    'nic_checks.cpp',
    'switch_checks.cpp',
    dependencies: [hwloc, junos, machine, topology],
  ),
  dependencies: [machine, topology],
)
