readout = declare_dependency(
  link_with: static_library(
    'readout',
    'audit.cpp',
    'counter_readout.cpp',
    'diagnosis.cpp',
    'held_runner.cpp',
    'held_weights.cpp',
    'probe.cpp',
    'read_cost.cpp',
    'receiver_readout.cpp',
    'sweep.cpp',
    'switches.cpp',
    'team_readout.cpp',
    'wiring.cpp',
    dependencies: [junos, scheduler, topology, ranks],
  ),
  dependencies: [junos, scheduler, topology],
)
