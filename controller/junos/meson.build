junos = declare_dependency(dependencies: [base])
