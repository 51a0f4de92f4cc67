interpreter_dep = declare_dependency(
  link_with: static_library('interpreter', 'grid.c', 'machine.c', 'tuples.c', 'foreign.c', 'dft.c', dependencies: ir_dep),
  dependencies: [ir_dep, cases_dep])
on_host += {'interpreter': executable('graphs_test', 'graphs_test.c', dependencies: [cmocka, interpreter_dep])}

if is_variable('elaborate_dep')
  reference_dep = declare_dependency(sources: files('script.c'), dependencies: [elaborate_dep, interpreter_dep])
  reference = executable('reference', 'main.c', dependencies: reference_dep)
  foreach file : program_files
    if fs.stem(file) not in kernel_programs
      test(fs.stem(file) + '-interpreted', reference, args: file, suite: 'host', timeout: 300)
    endif
  endforeach
  foreach name, chunks : {'passes': '1000', 'sequences': '50'}
    test(name + '-interpreted-in-' + chunks, reference, args: programs / name + '.arr', suite: 'host', timeout: 300,
         env: {'ARR_CHUNKS': chunks})
  endforeach
endif
