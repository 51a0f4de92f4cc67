reference_dep = declare_dependency(
  link_with: static_library('reference', 'grid.c', 'machine.c', 'tuples.c', dependencies: ir_dep),
  dependencies: [ir_dep, cases_dep])
