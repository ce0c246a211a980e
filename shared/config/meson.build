config = declare_dependency(dependencies: [wire])
