cli_parts = [bench, calculator, checkpoint, config, generation, hub, launch, model, readout, serve, tokenizer, topology]

cli = declare_dependency(
  link_with: [
    static_library(
      'cli',
      'allreduce_command.cpp',
      'bench_command.cpp',
      'doctor_command.cpp',
      'explanation.cpp',
      'float_twin.cpp',
      'generate_command.cpp',
      'held_matmul.cpp',
      'inference.cpp',
      'inputs.cpp',
      'matmul_command.cpp',
      'options.cpp',
      'perplexity_command.cpp',
      'progress.cpp',
      'report.cpp',
      'scores.cpp',
      'serve_command.cpp',
      'session.cpp',
      'summary.cpp',
      'switch_check_command.cpp',
      'switch_command.cpp',
      'tokenize_command.cpp',
      dependencies: [cli_parts, doctor, json],
    ),
    static_library(
      'command_line',
      'command_line.cpp',
      dependencies: [base, cli11],
      cpp_args: '-DWIREMUL_VERSION="@0@"'.format(meson.project_version()),
      override_options: 'optimization=0',  # It runs once, and CLI11 is slow to optimise.
    ),
  ],
  dependencies: [cli_parts, allreduce_benchmark, soft_switch.partial_dependency(links: true)],
)
