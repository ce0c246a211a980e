tensor = declare_dependency(dependencies: [base])
