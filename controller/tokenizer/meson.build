tokenizer = declare_dependency(dependencies: [base])
