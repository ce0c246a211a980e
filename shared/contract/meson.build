contract = declare_dependency(dependencies: [base, tensor, wire])
