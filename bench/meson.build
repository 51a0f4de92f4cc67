foreach name : ['cached_call', 'small_call']
  executable(name, name + '.c', include_directories: includes, dependencies: [arr_dep, libm, cc.find_library('dl')])
endforeach
