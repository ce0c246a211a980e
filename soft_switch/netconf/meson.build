netconf_server = declare_dependency(dependencies: [base])
