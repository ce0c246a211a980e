scheduler = declare_dependency(dependencies: [base])
