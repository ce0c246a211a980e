launch = declare_dependency(
  link_with: static_library(
    'launch',
    'capture_file.cpp',
    'hugepages.cpp',
    'lab.cpp',
    'network.cpp',
    'nic_ports.cpp',
    'pipeline.cpp',
    'placement.cpp',
    'soft_cables.cpp',
    'trial.cpp',
    'workers.cpp',
    dependencies: [config, hwloc, machine, netconf, pcap, planner, readout, ring_ports, rx_counter, soft_switch, tx_worker],
  ),
  dependencies: wire,
)
