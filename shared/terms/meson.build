terms = declare_dependency(dependencies: [tensor])
