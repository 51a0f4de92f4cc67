/* `random_test [SEED [COUNT [WORD]...]]` runs random programs on the device in $ARR_DEVICE. For each that
 * goes wrong it prints the first statement to do so, as a test for `arr test`. The words are `brief`, for
 * short programs that run once, fused; `reference`, for the interpreter alone; and `show`, to print them.
 *
 * On the simulator it counts the programs that reach each aim. With no arguments it goes on until all are
 * reached. */
#include "tests/random/program.h"
#include "tests/random/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUICK_COUNT = 30, MOST_TRIES = 6 /* at one aim */, SMALL_GPU = 4 /* multiprocessors */ };

/* Adds to `count`, and gives how many more failed. An aim that stays out of reach is a failure. */
static uint64_t reach_all(const Campaign *campaign, uint64_t *count) {
    uint64_t failed = 0;
    for (int k = 0; k < aim_count; k++) {
        for (int round = 1; !campaign->reached[k] && round <= MOST_TRIES; round++, ++*count)
            failed += !try_seed(campaign, (uint64_t)AIM_PERIOD * (uint64_t)(round * aim_count + k));
        if (!campaign->reached[k]) printf("# FAIL: no program reached '%s'\n", aims[k].sign), failed++;
    }
    return failed;
}

static bool is_simulator(const arr_context *context) {
    const arr_device_info *device = context ? arr_context_device(context) : NULL;
    return device && strcmp(device->id, "cpu") != 0 && device->processors <= SMALL_GPU;
}

static bool has_word(int argc, char **argv, const char *word) {
    for (int k = 3; k < argc; k++)
        if (strcmp(argv[k], word) == 0) return true;
    return false;
}

int main(int argc, char **argv) {
    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : argc > 1 ? 1 : QUICK_COUNT, failed = 0;
    Campaign campaign = {.brief = has_word(argc, argv, "brief"), .show = has_word(argc, argv, "show")};
    if (!has_word(argc, argv, "reference") && !(campaign.context = arr_context_new(NULL))) {
        puts(arr_error(NULL));
        return 1;
    }
    setenv("ARR_TUNE", "ridden_fill=1,fourier_fill=1", false); /* so that small arrays go those ways */
    int reached[aim_count];
    if (is_simulator(campaign.context) && !campaign.brief)
        campaign.reached = memset(reached, 0, sizeof reached);
    for (uint64_t k = 0; k < count; k++) failed += !try_seed(&campaign, seed + k);
    if (campaign.reached && argc == 1) failed += reach_all(&campaign, &count);
    for (int k = 0; campaign.reached && k < aim_count; k++)
        printf("# %d reached '%s'\n", reached[k], aims[k].sign);
    printf("# %" PRIu64 " passed, %" PRIu64 " failed\n", count - failed, failed);
    arr_context_free(campaign.context);
    return failed || !count;
}
