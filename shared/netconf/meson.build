netconf = declare_dependency(dependencies: [base])
