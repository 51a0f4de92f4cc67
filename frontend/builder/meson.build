builder_lib = static_library('builder', 'call.c', 'combiner.c', 'compact.c', 'control.c', 'element.c', 'entry.c',
                             'extents.c', 'fold.c', 'foreign.c', 'fourier.c', 'guard.c', 'index.c', 'join.c',
                             'lambda.c', 'loop.c', 'pass.c', 'ranges.c', 'ranks.c', 'reflect.c', 'reguard.c',
                             'scatter.c', 'sequence.c', 'sequence_fold.c', 'share_passes.c', 'sort.c', 'stencil.c',
                             'types.c', 'value.c', 'view.c', dependencies: [ir_dep, syntax_dep], pic: true)
builder_dep = declare_dependency(link_with: builder_lib, dependencies: [ir_dep, syntax_dep])
