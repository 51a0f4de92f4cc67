# libarr comes first, so that its runtime is the one that is used.
on_devices += {'random': executable('random_test', 'aims.c', 'main.c', 'program.c', 'rules.c', 'statement.c',
                                    'trial.c', '../../frontend/formats/literal.c', dependencies: [arr_dep, reference_dep])}
