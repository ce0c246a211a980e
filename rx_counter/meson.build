rx_counter = declare_dependency(
  link_with: static_library('rx_counter', 'rx_counter.cpp', dependencies: dpdk_wrappers),
  dependencies: dpdk_wrappers,
)
