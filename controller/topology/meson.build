topology = declare_dependency(dependencies: [base])
