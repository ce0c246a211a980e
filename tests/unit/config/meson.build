test('config', executable('config_test', 'config_test.cpp', dependencies: [gtest, config]))
