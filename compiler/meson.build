ir_lib = static_library('ir', 'ir/graph.c', 'ir/index.c', 'ir/linear.c', 'ir/ops.c', 'ir/print.c', 'ir/range.c',
                        'ir/rebuild.c', 'ir/tuples.c', dependencies: runtime_dep, pic: true)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: runtime_dep)
subdir('codegen')
