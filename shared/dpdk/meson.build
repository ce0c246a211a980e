dpdk_wrappers = declare_dependency(dependencies: [base, dpdk])
