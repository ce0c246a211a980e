test('doctor', executable('doctor_test', 'doctor_test.cpp', dependencies: [gtest, doctor]))
