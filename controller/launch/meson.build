launch = declare_dependency(dependencies: [base])
