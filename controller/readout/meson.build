readout = declare_dependency(dependencies: [base])
