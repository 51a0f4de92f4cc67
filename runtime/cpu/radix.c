/* Keys are split by their highest digit, which threads can share, until a part fits in the cache and has few
 * bits left. That is sorted from its lowest digit up, or by insertion if it is short. */
#include "runtime/cpu/radix.h"

#include <omp.h>
#include <string.h>

enum {
    SHORT_PART = 24,
    CACHED_PART = 1 << 16,
    NARROW_DIGIT = 8,
    WIDE_DIGIT = 11, /* bits; more places to write to would not stay in the cache */
    DIGITS = 1 << WIDE_DIGIT,
    MOST_PASSES = 4,
    AHEAD = 32, /* bytes */
    KEYS_FOR_A_THREAD = 1 << 14,
};

static Row row_from(Row row, int64_t first, size_t size) {
    return (Row){row.keys + (size_t)first * size, row.places ? row.places + first : NULL};
}

static Part slice(Part p, int64_t first, int64_t end) {
    p.row = row_from(p.row, first, p.size), p.spare = row_from(p.spare, first, p.size);
    p.length = end - first;
    return p;
}

Part share_of_part(Part p, int share, int shares) {
    return slice(p, p.length * share / shares, p.length * (share + 1) / shares);
}

int threads_for(int64_t keys, int most) {
    int64_t threads = keys / KEYS_FOR_A_THREAD;
    return threads < 1 ? 1 : threads < most ? (int)threads : most;
}

static int bits_in(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

typedef struct Digit {
    int shift, bits;
} Digit;

static size_t values_of(Digit digit) { return (size_t)1 << digit.bits; }

/* ---- Loops over keys. Each has a copy for each size of key, in which the size is a constant. */

#define SPECIALISED static inline __attribute__((always_inline))
#define SPECIALISE(loop, p, ...)                                                                             \
    ((p).size == 4   ? loop(p, __VA_ARGS__, 4)                                                               \
     : (p).size == 8 ? loop(p, __VA_ARGS__, 8)                                                               \
     : (p).size == 2 ? loop(p, __VA_ARGS__, 2)                                                               \
                     : loop(p, __VA_ARGS__, 1))

SPECIALISED uint64_t key_at(Row row, int64_t i, size_t size) {
    uint64_t key = 0;
    memcpy(&key, row.keys + (size_t)i * size, size);
    return key;
}

SPECIALISED void put(Row to, int64_t i, uint64_t key, int64_t place, size_t size) {
    memcpy(to.keys + (size_t)i * size, &key, size);
    if (to.places) to.places[i] = place;
}

SPECIALISED void insert_keys(Part p, Row to, size_t size) {
    for (int64_t i = 0; i < p.length; i++) {
        uint64_t key = key_at(p.row, i, size);
        int64_t place = to.places ? p.row.places[i] : 0, gap = i;
        for (; gap > 0 && key_at(to, gap - 1, size) > key; gap--)
            put(to, gap, key_at(to, gap - 1, size), to.places ? to.places[gap - 1] : 0, size);
        put(to, gap, key, place, size);
    }
}

SPECIALISED uint64_t compare_keys(Part p, uint64_t model, size_t size) {
    uint64_t differences = 0;
    for (int64_t i = 0; i < p.length; i++) differences |= key_at(p.row, i, size) ^ model;
    return differences;
}

SPECIALISED size_t digit_of(uint64_t key, Digit digit) { return key >> digit.shift & (values_of(digit) - 1); }

SPECIALISED void count_keys(Part p, Digit digit, int64_t *counts, size_t size) {
    memset(counts, 0, values_of(digit) * sizeof *counts);
#pragma GCC unroll 4
    for (int64_t i = 0; i < p.length; i++) counts[digit_of(key_at(p.row, i, size), digit)]++;
}

/* A store that misses the cache holds up all later ones, so each asks for the line after its own. */
SPECIALISED void deal_keys(Part p, Digit digit, int64_t *next, Row to, size_t size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < p.length; i++) {
        uint64_t key = key_at(p.row, i, size);
        int64_t at = next[digit_of(key, digit)]++;
        __builtin_prefetch((void *)((uintptr_t)to.keys + (size_t)at * size + AHEAD), 1);
        if (to.places) __builtin_prefetch((void *)((uintptr_t)(to.places + at) + AHEAD), 1);
        put(to, at, key, to.places ? p.row.places[i] : 0, size);
    }
}

static void insert(Part p) { SPECIALISE(insert_keys, p, p.ends_in_spare ? p.spare : p.row); }
static uint64_t compare(Part p, uint64_t model) { return SPECIALISE(compare_keys, p, model); }
static void count(Part p, Digit digit, int64_t *counts) { SPECIALISE(count_keys, p, digit, counts); }

static void deal(Part p, Digit digit, int64_t *next, Row to) {
    if (to.places)
        SPECIALISE(deal_keys, p, digit, next, to);
    else
        SPECIALISE(deal_keys, p, digit, next, (Row){to.keys});
}

/* ---- One digit */

/* Turns each share's counts into its first places, and tells whether the keys differ in this digit. */
static inline bool find_places(int64_t *const *counts, int shares, Digit digit, Part p) {
    size_t first = digit_of(key_at(p.row, 0, p.size), digit);
    int64_t total = 0, alike = 0;
    for (int k = 0; k < shares; k++) alike += counts[k][first];
    for (size_t d = 0; d < values_of(digit); d++)
        for (int k = 0; k < shares; k++) {
            int64_t own = counts[k][d];
            counts[k][d] = total, total += own;
        }
    return alike < p.length;
}

static bool deal_in_shares(Part p, Digit digit, int threads, int64_t *ends) {
    int64_t *counts[MOST_THREADS];
    bool differ = false;
#pragma omp parallel num_threads(threads)
    {
        int k = omp_get_thread_num(), shares = omp_get_num_threads();
        int64_t own[DIGITS];
        counts[k] = k == shares - 1 ? ends : own;
        count(share_of_part(p, k, shares), digit, counts[k]);
#pragma omp barrier
#pragma omp single
        differ = find_places(counts, shares, digit, p);
        if (differ) deal(share_of_part(p, k, shares), digit, counts[k], p.spare);
    }
    return differ;
}

/* Orders the keys by the digit, and leaves where each of its values ends. Does nothing if all have one. */
static bool order_by(Part *p, Digit digit, int threads, int64_t *ends) {
    bool differ;
    if (threads > 1) {
        differ = deal_in_shares(*p, digit, threads, ends);
    } else {
        count(*p, digit, ends);
        differ = find_places(&ends, 1, digit, *p);
        if (differ) deal(*p, digit, ends, p->spare);
    }
    if (differ) *p = (Part){p->spare, p->row, p->length, p->size, p->bits, !p->ends_in_spare};
    return differ;
}

/* ---- Parts */

static int digit_bits(int64_t length, int fewest) {
    int bits = bits_in((uint64_t)length) - 1;
    return bits < fewest ? fewest : bits < WIDE_DIGIT ? bits : WIDE_DIGIT;
}

static void sort_from_below(Part p, int passes) {
    int64_t ends[DIGITS];
    for (int shift = 0; passes; passes--) {
        Digit digit = {shift, (p.bits - shift) / passes};
        order_by(&p, digit, 1, ends);
        shift += digit.bits;
    }
    if (!p.ends_in_spare) return;
    memcpy(p.spare.keys, p.row.keys, (size_t)p.length * p.size);
    if (p.row.places) memcpy(p.spare.places, p.row.places, (size_t)p.length * sizeof *p.row.places);
}

static int bits_that_differ(Part p, int threads) {
    uint64_t model = key_at(p.row, 0, p.size), differences = 0;
    if (threads == 1) return bits_in(compare(p, model));
#pragma omp parallel for num_threads(threads) reduction(| : differences)
    for (int k = 0; k < threads; k++) differences |= compare(share_of_part(p, k, threads), model);
    return bits_in(differences);
}

/* Short buckets that lie together take one insertion sort. */
static void sort_buckets(Part p, size_t count, const int64_t *ends) {
    int64_t done = 0, first = 0;
    for (size_t d = 0; d < count; first = ends[d++]) {
        if (ends[d] - first <= SHORT_PART) continue;
        insert(slice(p, done, first));
        sort_part(slice(p, first, done = ends[d]), 1);
    }
    insert(slice(p, done, p.length));
}

/* Threads share each bucket that is more than half a thread's due, and take the others whole. */
static void share_buckets(Part p, size_t count, const int64_t *ends, int threads) {
    int64_t large = p.length / threads / 2, first = 0;
    for (size_t d = 0; d < count; first = ends[d++])
        if (ends[d] - first > large) sort_part(slice(p, first, ends[d]), threads);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t d = 0; d < count; d++) {
        Part own = slice(p, d ? ends[d - 1] : 0, ends[d]);
        if (own.length <= large) sort_part(own, 1);
    }
}

static void sort_from_above(Part p, int threads) {
    int64_t ends[DIGITS];
    int bits = digit_bits(2 * p.length, 1);
    Digit digit = p.bits > bits ? (Digit){p.bits - bits, bits} : (Digit){0, p.bits};
    bool differ = order_by(&p, digit, threads, ends);
    p.bits = differ ? digit.shift : bits_that_differ(p, threads);
    if (!differ)
        sort_part(p, threads);
    else if (threads > 1)
        share_buckets(p, values_of(digit), ends, threads);
    else
        sort_buckets(p, values_of(digit), ends);
}

void sort_part(Part p, int threads) {
    int bits = digit_bits(p.length, NARROW_DIGIT), passes = (p.bits + bits - 1) / bits;
    threads = threads_for(p.length, threads);
    if (p.length <= SHORT_PART)
        insert(p);
    else if (!passes || (threads == 1 && passes <= MOST_PASSES && (p.length <= CACHED_PART || passes <= 2)))
        sort_from_below(p, passes);
    else
        sort_from_above(p, threads);
}
