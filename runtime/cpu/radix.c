/* Keys are split by their highest digit, which threads can share, until a part fits in the cache and has few
 * bits left. That is sorted from its lowest digit up, or by insertion if it is short. */
#include "runtime/cpu/radix.h"

#include "runtime/base/error.h"
#include "runtime/base/jobs.h"

#include <stdlib.h>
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

typedef struct Sharing {
    Part part;
    int shares;
    ShareJob *job;
    const void *env;
    _Atomic uint64_t result;
} Sharing;

static void do_share(void *sharing, int64_t k) {
    Sharing *s = sharing;
    int64_t length = s->part.length;
    s->result |= s->job(slice(s->part, length * k / s->shares, length * (k + 1) / s->shares), (int)k, s->env);
}

uint64_t on_shares(Part p, int threads, ShareJob *job, const void *env) {
    if (threads == 1) return job(p, 0, env);
    Sharing sharing = {p, threads, job, env};
    run_jobs(do_share, &sharing, threads, threads);
    return sharing.result;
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

#define SPECIALISED [[gnu::always_inline]] static inline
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
static void count(Part p, Digit digit, int64_t *counts) { SPECIALISE(count_keys, p, digit, counts); }

static void deal(Part p, Digit digit, int64_t *next, Row to) {
    if (to.places)
        SPECIALISE(deal_keys, p, digit, next, to);
    else
        SPECIALISE(deal_keys, p, digit, next, (Row){to.keys});
}

/* ---- One digit */

/* Turns each share's counts into its first places, and tells whether the keys differ in this digit. */
static inline bool find_places(int64_t (*counts)[DIGITS], int shares, Digit digit, Part p) {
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

typedef struct Dealing {
    Digit digit;
    int64_t (*counts)[DIGITS]; /* of each share */
    Row to;
} Dealing;

static uint64_t count_share(Part share, int k, const void *dealing) {
    const Dealing *d = dealing;
    count(share, d->digit, d->counts[k]);
    return 0;
}

static uint64_t deal_share(Part share, int k, const void *dealing) {
    const Dealing *d = dealing;
    deal(share, d->digit, d->counts[k], d->to);
    return 0;
}

static inline bool deal_in_shares(Part p, Dealing d, int threads) {
    on_shares(p, threads, count_share, &d);
    bool differ = find_places(d.counts, threads, d.digit, p);
    if (differ) on_shares(p, threads, deal_share, &d);
    return differ;
}

/* Orders the keys by the digit, and leaves where each of its values ends. Does nothing if all have one. With
 * no memory for their counts, there are no other threads. */
static bool order_by(Part *p, Digit digit, int threads, int64_t (*ends)[DIGITS]) {
    int64_t (*counts)[DIGITS] = threads > 1 ? malloc((size_t)threads * sizeof *counts) : NULL;
    bool differ = counts ? deal_in_shares(*p, (Dealing){digit, counts, p->spare}, threads)
                         : deal_in_shares(*p, (Dealing){digit, ends, p->spare}, 1);
    if (counts) memcpy(ends, counts[threads - 1], values_of(digit) * sizeof **ends);
    free(counts);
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
        order_by(&p, digit, 1, &ends);
        shift += digit.bits;
    }
    if (!p.ends_in_spare) return;
    memcpy(p.spare.keys, p.row.keys, (size_t)p.length * p.size);
    if (p.row.places) memcpy(p.spare.places, p.row.places, (size_t)p.length * sizeof *p.row.places);
}

static uint64_t compare_share(Part share, int, const void *model) {
    return SPECIALISE(compare_keys, share, *(const uint64_t *)model);
}

static int bits_that_differ(Part p, int threads) {
    return bits_in(on_shares(p, threads, compare_share, &(uint64_t){key_at(p.row, 0, p.size)}));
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

typedef struct Buckets {
    Part part;
    const int64_t *ends;
    int64_t large;
} Buckets;

static void sort_unless_large(void *buckets, int64_t d) {
    const Buckets *b = buckets;
    Part own = slice(b->part, d ? b->ends[d - 1] : 0, b->ends[d]);
    if (own.length <= b->large) sort_part(own, 1);
}

/* Threads share each bucket that is more than half a thread's due, and take the others whole. */
static void share_buckets(Part p, size_t count, const int64_t *ends, int threads) {
    int64_t large = p.length / threads / 2, first = 0;
    for (size_t d = 0; d < count; first = ends[d++])
        if (ends[d] - first > large) sort_part(slice(p, first, ends[d]), threads);
    run_jobs(sort_unless_large, &(Buckets){p, ends, large}, (int64_t)count, threads);
}

static void sort_from_above(Part p, int threads) {
    int64_t ends[DIGITS];
    int bits = digit_bits(2 * p.length, 1);
    Digit digit = p.bits > bits ? (Digit){p.bits - bits, bits} : (Digit){0, p.bits};
    bool differ = order_by(&p, digit, threads, &ends);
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
