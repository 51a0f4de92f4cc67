executable('small_call', 'small_call.c', dependencies: [arr_dep, libm, cc.find_library('dl')])
