checkpoint = declare_dependency(dependencies: [base])
