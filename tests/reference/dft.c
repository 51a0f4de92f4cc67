#include "tests/reference/dft.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

typedef double complex Number;

static Number *new_numbers(int64_t count) {
    Number *numbers = calloc((size_t)count + 1, sizeof *numbers);
    if (!numbers) abort();
    return numbers;
}

/* Splits by the least factor of n. `roots` has the nth roots of 1, `spread` apart. */
static void line(Number *to, const Number *from, int64_t stride, int64_t n, const Number *roots,
                 int64_t spread) {
    int64_t factor = 2;
    while (factor < n && n % factor) factor++;
    if (n == 1) {
        *to = *from;
        return;
    }
    int64_t m = n / factor;
    Number *parts = new_numbers(n);
    for (int64_t p = 0; p < factor; p++)
        line(parts + p * m, from + p * stride, stride * factor, m, roots, spread * factor);
    for (int64_t k = 0; k < n; k++) {
        const Number *part = parts + k % m;
        Number sum = 0;
        for (int64_t p = 0, turn = 0; p < factor; p++, turn += turn + k < n ? k : k - n)
            sum += part[p * m] * roots[turn * spread];
        to[k] = sum;
    }
    free(parts);
}

static void along_axis(Number *data, int64_t count, int64_t n, int64_t stride, int sign) {
    Number *roots = new_numbers(n), *result = new_numbers(n);
    for (int64_t k = 0; k < n; k++) roots[k] = cexp(sign * 2 * M_PI * I * (double)k / (double)n);
    for (int64_t i = 0; i < count / n; i++) {
        Number *first = data + i / stride * stride * n + i % stride;
        line(result, first, stride, n, roots, 1);
        for (int64_t k = 0; k < n; k++) first[k * stride] = result[k];
    }
    free(roots);
    free(result);
}

static double get(Type part, const void *data, int64_t i) {
    return part == ARR_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
}

static Number get_complex(Type part, const void *data, int64_t i) {
    return get(part, data, 2 * i) + I * get(part, data, 2 * i + 1);
}

static void put(Type part, void *data, int64_t i, double value) {
    if (part == ARR_F32)
        ((float *)data)[i] = (float)value;
    else
        ((double *)data)[i] = value;
}

/* The element whose frequencies are the negatives of those of element i. */
static int64_t mirror(int rank, const int64_t *lengths, int64_t i) {
    if (!rank) return i;
    int64_t n = lengths[rank - 1];
    return mirror(rank - 1, lengths, i / n) * n + (n - i % n) % n;
}

/* The inverse real transform adds in the imaginary part, which is 0 for a Hermitian spectrum. So any other
 * gives a wrong result, as it may with a real library. */
void dft(Routine routine, Type part, int64_t batch, int rank, const int64_t *lengths, void *to,
         const void *from) {
    int64_t count = batch, n = lengths[rank - 1], bins = n / 2 + 1;
    for (int k = 0; k < rank; k++) count *= lengths[k];
    Number *data = new_numbers(count);
    for (int64_t i = 0; i < count; i++) {
        int64_t kept = i % n < bins ? i : mirror(rank, lengths, i);
        data[i] = routine == ROUTINE_RFFT
                      ? get(part, from, i)
                      : get_complex(part, from, routine == ROUTINE_IRFFT ? kept / n * bins + kept % n : i);
        if (routine == ROUTINE_IRFFT && kept != i) data[i] = conj(data[i]);
    }
    for (int64_t k = rank - 1, stride = 1; k >= 0; stride *= lengths[k--])
        along_axis(data, count, lengths[k], stride,
                   routine == ROUTINE_FFT || routine == ROUTINE_RFFT ? -1 : 1);
    for (int64_t i = 0, next = 0; i < count; i++) {
        if (routine == ROUTINE_IRFFT) {
            put(part, to, next++, creal(data[i]) + cimag(data[i]));
        } else if (routine != ROUTINE_RFFT || i % n < bins) {
            put(part, to, next++, creal(data[i]));
            put(part, to, next++, cimag(data[i]));
        }
    }
    free(data);
}
