calculator = declare_dependency(dependencies: [base])
