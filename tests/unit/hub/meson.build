test('hub', executable('hub_test', 'name_test.cpp', dependencies: [gtest, hub]))
