tx_worker = declare_dependency(
  link_with: static_library('tx_worker', 'tx_worker.cpp', dependencies: dpdk_wrappers),
  dependencies: dpdk_wrappers,
)
