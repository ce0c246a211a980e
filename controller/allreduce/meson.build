allreduce_benchmark = declare_dependency(
  link_with: static_library(
    'allreduce_benchmark',
    'benchmark.cpp',
    'cpu_split.cpp',
    dependencies: [contract, ranks],
    override_options: 'optimization=3',  # Filling and checking take longer than the sums, unless vectorised.
  ),
  dependencies: [allreduce, ranks],
)
