subdir('dataplane')
subdir('netconf')
