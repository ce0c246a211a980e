placement = declare_dependency(
  link_with: static_library('placement', 'placement.cpp', dependencies: [config, hwloc]),
  dependencies: config,
)

launch = declare_dependency(
  link_with: static_library(
    'launch',
    'capture_file.cpp',
    'held_network.cpp',
    'hugepages.cpp',
    'lab.cpp',
    'network.cpp',
    'nic_ports.cpp',
    'pipeline.cpp',
    'readout_trial.cpp',
    'soft_cables.cpp',
    'telemetry.cpp',
    'workers.cpp',
    dependencies: [config, machine, netconf, pcap, placement, planner, readout, ring_ports, rx_counter, soft_switch, tx_worker],
  ),
  dependencies: wire,
)
