/* The numbers that shape kernels, in one table; tuning.c has a row for each kind of GPU.
 * ARR_TUNE="name=value,..." overrides them, to sweep. */
#pragma once

#include "runtime/plan.h"

/*    name           GPU    CPU */
#define TUNING(X)                                                                                            \
    X(block, 256, 1)            /* threads in a block */                                                     \
    X(map_items, 4, 1)          /* the fewest elements that a thread of a light map takes at once */         \
    X(fold_items, 16, 8)        /* the most that a thread of a fold loads before it combines them */         \
    X(scan_items, 64, 1)        /* elements of a scan's tile that each thread holds, at 4 bytes each */      \
    X(scan_blocks, 2, 1)        /* tiles of a scan that a multiprocessor must have registers for */          \
    X(lone_scan_items, 32, 1)   /* as scan_items, where rows allow no vectors */                             \
    X(lone_scan_blocks, 3, 1)   /* as scan_blocks, likewise */                                               \
    X(column_scan_items, 16, 1) /* as scan_items, where they run across memory */                            \
    X(column_scan_blocks, 4, 1) /* as scan_blocks, likewise */                                               \
    X(team_scan_items, 16, 1)   /* as scan_items, where a team walks a whole row */                          \
    X(filter_items, 32, 1)      /* as scan_items, for a filter */                                            \
    X(filter_blocks, 4, 1)      /* as scan_blocks */                                                         \
    X(fetch_percent, 64, 1)     /* how far ahead waiting blocks fetch, in percent of a wave */               \
    X(poll_pause, 256, 1)       /* nanoseconds between looks at another block's total */                     \
    X(panel_width, 32, 1)       /* columns abreast, where they are long */                                   \
    X(panel_block, 512, 1)      /* threads in a block there */                                               \
    X(tile_width, 128, 1)       /* of a transposing tile that has no vectors */                              \
    X(sort_items, 28, 1)        /* the most keys of a tile that each thread of a sort holds */               \
    X(short_sort, 256, 1)       /* the longest row that is sorted by merging */                              \
    X(bin_writes, 4096, 32768)  /* the fewest writes of a scatter that go through bins */                    \
    X(bin_copies, 32, 1)        /* the most copies of a bin that threads share */                            \
    X(bin_items, 8, 1)          /* as map_items, for a scatter into bins */                                  \
    X(bin_block, 1024, 1)       /* threads in a block that has too many bins to copy for each lane */        \
    X(bin_ranges, 12, 1)        /* the most times that a scatter runs, for a range of its cells each */      \
    X(bin_waves, 2, 1)          /* how many times over a scatter into bins fills the device */               \
    X(march_fill, 200, 25600)   /* the smallest array that marches, in percent of the device's threads */    \
    X(march_steps, 10, 1)       /* the most time steps in one march */                                       \
    X(march_step_fill, 24, 1)   /* as march_fill, times the square of its steps, if over three */            \
    X(march_registers, 144, 1)  /* that a thread of a march keeps rows in */                                 \
    X(march_work, 72, 1)        /* operations on each element of a march */                                  \
    X(march_band, 5, 1)         /* rows in a tile, for each that it takes to warm up */                      \
    X(march_tiles, 48, 1)       /* tiles that a march wants for each multiprocessor */                       \
    X(unrolled_work, 512, 256)  /* operations in an unrolled loop body */                                    \
    X(row_items, 16, 1)         /* the most elements of a row for each thread, until its team is a block */  \
    X(held_items, 32, 1)        /* the most elements of a row that a thread keeps in registers */            \
    X(segment_block, 64, 1)     /* threads in a block of segments, which waits for its longest */            \
    X(segment_mean, 16, 1)      /* the most elements of a segment of mean length for each thread */          \
    X(segment_share, 64, 1)     /* and of any segment, before its warp takes it over */                      \
    X(segment_items, 8, 1)      /* that each of those threads loads at once */                               \
    X(segment_waves, 8, 1)      /* how many times over a fold of segments fills the device */                \
    X(gather_mean, 8, 1)        /* these four stand for those where the elements are gathered */             \
    X(gather_share, 16, 1)                                                                                   \
    X(gather_items, 4, 1)                                                                                    \
    X(gather_waves, 32, 1)                                                                                   \
    X(tile_turns, 1, 1)       /* squares of a transposing tile that each thread moves */                     \
    X(chunk, 4096, 16384)     /* the fewest elements in a chunk of a split fold */                           \
    X(chunks, 8192, 1024)     /* the most chunks in a split fold */                                          \
    X(column_waves, 2, 1)     /* how many times over a split column fold fills the device */                 \
    X(pair_waves, 8, 1)       /* likewise for all pairs, whose blocks take longer */                         \
    X(pair_depth, 16, 1)      /* the shortest fold over rows and columns that goes in tiles */               \
    X(line_depth, 64, 1)      /* likewise over columns alone */                                              \
    X(pair_words, 32, 1)      /* of the totals that a thread has there */                                    \
    X(thin_cells, 512, 0)     /* the most results of a deep product that stays a fold */                     \
    X(plane_size, 4096, 4096) /* the smallest planes that become variables of a loop */                      \
    X(phase_megabytes, 64, 1) /* the most traffic of a task in a loop that runs as one kernel */             \
    X(phase_items, 8, 1)      /* as fold_items there, where all the tasks share the registers */             \
    X(phase_blocks, 2, 1)     /* of such a kernel, that a multiprocessor must have registers for */          \
    X(ridden_fill, 32, 1)     /* the smallest matrix whose rows a fold rides, over the device's threads */   \
    X(ridden_items, 16, 1)    /* of such a row, for each thread */                                           \
    X(ridden_blocks, 3, 1)    /* of 512 threads, that share those rows on each multiprocessor */             \
    X(plain_work, 28, 16)     /* operations on a load that a loop repeats rather than store */               \
    X(batched_nodes, 4096, 4096) /* the most in an element-wise turn whose state stays in registers */       \
    X(staged_kilobytes, 36, 0)   /* of shared memory, for the scans of a block's row */                      \
    X(fourier_fill, 4, 1)        /* as ridden_fill, for rows that are transformed on chip */                 \
    X(replay_batch, 32, 1)       /* launches of a loop that go to the device as one graph */                 \
    X(lanes, 0, 64)              /* the most that the CPU's vector code has */                               \
    X(strip, 0, 4096)            /* columns in a tile on the CPU */                                          \
    X(lane_work, 0, 32768)       /* the fewest operations in a kernel that repay compiling such code */      \
    X(block_work, 0, 262144)     /* operations in a block of the CPU's */                                    \
    X(serial_work, 256, 256)     /* elements that one thread walks in about the time of a launch */

typedef struct Tuning {
#define X(name, gpu, cpu) int name;
    TUNING(X)
#undef X
} Tuning;

Target typical_gpu(int capability); /* to compile for one that is not at hand */

Tuning tuning_for(Target target, Error *error); /* throws on a bad override */
