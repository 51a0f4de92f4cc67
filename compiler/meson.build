ir_lib = static_library('ir', 'ir/graph.c', 'ir/index.c', 'ir/linear.c', 'ir/ops.c', 'ir/print.c', 'ir/range.c',
                        'ir/rebuild.c', 'ir/tuples.c', dependencies: runtime_dep, pic: true)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: runtime_dep)
subdir('codegen')

compiler_lib = static_library(
  'compiler', 'key.c', 'pipeline.c', 'sizes.c', 'tuning.c', 'analysis/cost.c', 'analysis/regions.c',
  'analysis/layout.c', 'analysis/terms.c', 'analysis/turns.c', 'passes/call_blas.c', 'plan/foreign.c',
  'passes/contract_products.c', 'passes/fix_short_extents.c', 'passes/merge_folds.c', 'passes/order_writes.c',
  'passes/place_loops.c', 'passes/rewrite.c', 'passes/ride_scans.c',
  'analysis/panels.c', 'passes/hold_folds.c', 'schedule/panels.c', 'passes/split_folds.c', 'passes/store_operands.c',
  'analysis/shifts.c', 'passes/open_windows.c', 'passes/select_slices.c', 'passes/unroll_steps.c',
  'passes/batch_loops.c', 'passes/ride_rows.c', 'schedule/riders.c', 'schedule/staged_scans.c', 'schedule/transforms.c',
  'passes/ride_marches.c', 'passes/widen_sums.c', 'schedule/march.c',
  'passes/stream_sequences.c', 'plan/chunks.c',
  'schedule/host.c', 'schedule/memory.c', 'schedule/schedule.c', 'schedule/tasks.c', 'schedule/teams.c',
  'schedule/uses.c', 'schedule/worth.c', 'plan/diagram.c', 'plan/explain.c', 'plan/planner.c', 'plan/steps.c', 'plan/traffic.c', kernel_sources,
  dependencies: [runtime_dep, llvm_headers_dep], pic: true)
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: [ir_dep, gen_dep])
