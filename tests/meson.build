gtest = [dependency('gmock', include_type: 'system'), dependency('gtest', main: true, include_type: 'system')]

subdir('unit')
subdir('tools')
subdir('fuzz')
