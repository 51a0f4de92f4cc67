ir_lib = static_library('ir', 'ir/graph.c', 'ir/index.c', 'ir/linear.c', 'ir/ops.c', 'ir/print.c', 'ir/range.c',
                        'ir/rebuild.c', 'ir/tuples.c', dependencies: runtime_dep, pic: true)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: runtime_dep)
subdir('codegen')

analysis_sources = files('analysis/cost.c', 'analysis/layout.c', 'analysis/panels.c', 'analysis/regions.c',
                         'analysis/shifts.c', 'analysis/terms.c', 'analysis/turns.c')
pass_sources = files('passes/batch_loops.c', 'passes/call_blas.c', 'passes/contract_products.c',
                     'passes/fix_short_extents.c', 'passes/hold_folds.c', 'passes/merge_folds.c',
                     'passes/open_windows.c', 'passes/order_writes.c', 'passes/place_loops.c', 'passes/rewrite.c',
                     'passes/ride_grids.c', 'passes/ride_rows.c', 'passes/ride_scans.c', 'passes/select_slices.c', 'passes/settle_checks.c',
                     'passes/pins.c', 'passes/split_channels.c', 'passes/split_planes.c',
                     'passes/split_folds.c', 'passes/store_operands.c', 'passes/stream_sequences.c',
                     'passes/transpose_rows.c', 'passes/unroll_steps.c', 'passes/widen_sums.c')
schedule_sources = files('schedule/host.c', 'schedule/march.c', 'schedule/memory.c', 'schedule/owners.c',
                         'schedule/pairs.c', 'schedule/panels.c',
                         'schedule/riders.c', 'schedule/schedule.c', 'schedule/staged_scans.c', 'schedule/tasks.c',
                         'schedule/teams.c', 'schedule/transforms.c', 'schedule/uses.c', 'schedule/worth.c')
plan_sources = files('plan/chunks.c', 'plan/diagram.c', 'plan/explain.c', 'plan/foreign.c', 'plan/planner.c',
                     'plan/steps.c', 'plan/traffic.c')
compiler_lib = static_library('compiler', 'key.c', 'pipeline.c', 'sizes.c', 'tuning.c', analysis_sources, pass_sources,
                              schedule_sources, plan_sources, kernel_sources,
                              dependencies: [runtime_dep, llvm_headers_dep], pic: true)
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: [ir_dep, gen_dep])
