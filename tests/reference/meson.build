if is_variable('elaborate_dep')
  reference_dep = declare_dependency(
    link_with: static_library('reference', 'grid.c', 'machine.c', 'script.c', 'tuples.c', dependencies: ir_dep),
    dependencies: [elaborate_dep, ir_dep, cases_dep])
  reference = executable('reference', 'main.c', dependencies: reference_dep)
endif
