dataplane = declare_dependency(dependencies: [base])
