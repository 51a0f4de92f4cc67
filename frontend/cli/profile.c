/* The table that --profile prints. */
#include "frontend/cli/cli.h"

#include <inttypes.h>
#include <string.h>

typedef struct Table {
    int width; /* of the names */
    double milliseconds, peak;
} Table;

static void print_row(const Table *table, const arr_kernel_profile *kernel) {
    double time = kernel->milliseconds, bandwidth = time > 0 ? kernel->bytes / time * 1e3 : 0;
    fprintf(stderr, "%-*s %9" PRId64 " %11.4f %6.1f%%", table->width, kernel->name, kernel->launches, time,
            time > 0 ? 100 * time / table->milliseconds : 0);
    if (bandwidth > 0) fprintf(stderr, " %9.1f", bandwidth * 1e-9);
    if (bandwidth > 0 && table->peak > 0) fprintf(stderr, " %7.1f%%", 100 * bandwidth / table->peak);
    fputc('\n', stderr);
}

void print_profile(const arr_profile *profile, const arr_device_info *device) {
    Table table = {.width = (int)strlen("kernel"), .peak = device->bandwidth};
    arr_kernel_profile total = {"total"};
    for (int i = 0; i < profile->kernel_count; i++) {
        const arr_kernel_profile *kernel = &profile->kernels[i];
        if ((int)strlen(kernel->name) > table.width) table.width = (int)strlen(kernel->name);
        total.launches += kernel->launches;
        total.milliseconds += kernel->milliseconds;
    }
    table.milliseconds = total.milliseconds;
    fprintf(stderr, "%-*s %9s %11s %7s %9s%s\n", table.width, "kernel", "launches", "ms", "time", "GB/s",
            table.peak > 0 ? "  of peak" : "");
    for (int i = 0; i < profile->kernel_count; i++) print_row(&table, &profile->kernels[i]);
    print_row(&table, &total);
}
