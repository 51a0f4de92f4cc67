/* arr devices. */
#include "frontend/cli/cli.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Properties, as JSON or as lines of a name and a value */

typedef struct Sheet {
    bool json;
    int rows;
} Sheet;

static void put_name(Sheet *sheet, const char *name) {
    if (sheet->json)
        printf("%s\n    \"%s\": ", sheet->rows ? "," : "", name);
    else
        printf("%s%-25s", sheet->rows ? "\n" : "", name);
    sheet->rows++;
}

static void put_number(Sheet *sheet, const char *name, double number) {
    put_name(sheet, name);
    printf("%.0f", number);
}

static void put_flag(Sheet *sheet, const char *name, bool flag) {
    put_name(sheet, name);
    fputs(flag ? "true" : "false", stdout);
}

static void put_triple(Sheet *sheet, const char *name, const int *numbers) {
    put_name(sheet, name);
    printf("[%d, %d, %d]", numbers[0], numbers[1], numbers[2]);
}

static void put_text(Sheet *sheet, const char *name, const char *text) {
    put_name(sheet, name);
    if (!sheet->json) {
        fputs(text, stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

/* Each has the name of its field. */
#define PUT(kind, field) put_##kind(sheet, #field, info->field)

static void put_gpu(Sheet *sheet, const arr_device_info *info) {
    static const char *const modes[] = {"shared", "exclusive", "prohibited"};
    PUT(number, driver_version);
    PUT(number, pci_domain);
    PUT(number, pci_bus);
    PUT(number, pci_device);
    PUT(number, clock_khz);
    PUT(number, memory_clock_khz);
    PUT(number, memory_bus_bits);
    PUT(number, bandwidth);
    PUT(number, l2_cache);
    PUT(number, constant_memory);
    PUT(number, shared_per_block);
    PUT(number, shared_per_processor);
    PUT(number, registers_per_block);
    PUT(number, registers_per_processor);
    PUT(number, warp_size);
    PUT(number, threads_per_block);
    PUT(number, threads_per_processor);
    PUT(number, blocks_per_processor);
    PUT(triple, max_block);
    PUT(triple, max_grid);
    PUT(number, copy_engines);
    put_text(sheet, "compute_mode", modes[info->compute_mode]);
    PUT(flag, ecc);
    PUT(flag, integrated);
    PUT(flag, time_limited);
}

static void put_device(Sheet *sheet, const arr_device_info *info) {
    PUT(text, id);
    PUT(text, name);
    PUT(number, capability);
    PUT(number, processors);
    PUT(number, memory);
    if (info->capability) put_gpu(sheet, info);
}

static void print_json(const arr_device_info *devices, int count) {
    for (int i = 0; i < count; i++) {
        printf("%s\n  {", i ? "," : "[");
        put_device(&(Sheet){.json = true}, &devices[i]);
        printf("\n  }");
    }
    printf("\n]\n");
}

static void print_line(const arr_device_info *info) {
    printf("%-8s%s, ", info->id, info->name);
    if (info->capability) printf("sm_%d, ", info->capability);
    printf("%d %s, %.1f GiB\n", info->processors, info->capability ? "multiprocessors" : "threads",
           (double)info->memory / (1 << 30));
}

/* ---- Choosing one */

static double amount(const char *word, const char *text, double most) {
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= 0 && number <= most) || number != floor(number))
        fail(EXIT_USAGE, "expected a whole number from 0 to %.0f in '%s'", most, word);
    return number;
}

static void read_need(arr_device_needs *needs, const char *word) {
#define READ(field, most)                                                                                    \
    if (strncmp(word, #field "=", sizeof #field) == 0) {                                                     \
        needs->field = (typeof(needs->field))amount(word, word + sizeof #field, most);                       \
        return;                                                                                              \
    }
    READ(capability, INT_MAX)
    READ(processors, INT_MAX)
    READ(memory, 1e18)
    READ(shared_per_block, INT_MAX)
    READ(ecc, 1)
#undef READ
    fail(EXIT_USAGE,
         "unknown need '%s': expected capability, processors, memory, shared_per_block or ecc, and =N", word);
}

static arr_device_info choose(const Options *options) {
    arr_device_needs needs = {0};
    arr_device_info info;
    if (options->device && options->operands.count) fail(EXIT_USAGE, "expected --device or needs, not both");
    for (int i = 0; i < options->operands.count; i++) read_need(&needs, options->operands.items[i]);
    if (!(options->device ? arr_device_get(options->device, &info) : arr_device_choose(&needs, &info)))
        fail_on(NULL);
    return info;
}

static void show_one(arr_device_info info, bool json) {
    if (json) {
        print_json(&info, 1);
    } else {
        put_device(&(Sheet){0}, &info);
        putchar('\n');
    }
}

static void print_libraries(void) {
    arr_library_info info;
    putchar('\n');
    for (int i = 0; arr_library_describe(i, &info); i++)
        if (info.found)
            printf("%-11sfound: %s\n", info.name, info.detail);
        else
            printf("%-11smissing: %s\n%11sFor %s, %s.\n", info.name, info.detail, "", info.purpose,
                   info.remedy);
}

static void show_all(bool json) {
    int count = arr_device_count();
    arr_device_info *devices = allocate(count, sizeof *devices);
    for (int i = 0; i < count; i++)
        if (!arr_device_describe(i, &devices[i])) fail_on(NULL);
    if (json) print_json(devices, count);
    for (int i = 0; !json && i < count; i++) print_line(&devices[i]);
    if (!json) print_libraries();
    free(devices);
}

int command_devices(const Options *options) {
    if (options->device || options->operands.count)
        show_one(choose(options), options->json);
    else
        show_all(options->json);
    return 0;
}
