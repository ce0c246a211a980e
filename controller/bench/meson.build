bench = declare_dependency(
  link_with: static_library(
    'bench',
    'bench.cpp',
    'child.cpp',
    'round_trip.cpp',
    'stage_rates.cpp',
    dependencies: [json, launch, ring_ports, rx_counter, tx_worker],
  ),
  dependencies: wire,
)
