/* Implements a `foreign fn` with a cuFFT plan of its own, which is made once and serves every run. Without a
 * GPU the function's body runs instead. */
#include <arr/arr.h>

#include <cufft.h>
#include <math.h>
#include <stdio.h>

enum { LENGTH = 5, BINS = LENGTH / 2 + 1, RUNS = 3 };

static const char source[] = "foreign fn spectrum(x: f32[5]) -> c64[3] = rfft(x)\n"
                             "fn main(x: f32[5]) = spectrum(x)\n";

typedef struct Spectrum {
    cufftHandle plan;
    int plans_made, calls;
} Spectrum;

static bool spectrum(const arr_foreign_call *call, void *env) {
    Spectrum *s = env;
    cufftResult result = s->plans_made ? CUFFT_SUCCESS : cufftPlan1d(&s->plan, LENGTH, CUFFT_R2C, 1);
    if (!result && !s->plans_made) s->plans_made++;
    if (!result) result = cufftSetStream(s->plan, call->stream);
    if (!result) result = cufftExecR2C(s->plan, call->inputs[0].data, call->outputs[0].data);
    s->calls++;
    return !result || arr_foreign_fail(call, "cuFFT error %d", (int)result);
}

static void release(void *env) {
    const Spectrum *s = env;
    if (s->plans_made) cufftDestroy(s->plan);
}

/* Every bin of an impulse is 1. */
static bool transform_impulse(arr_context *context, arr_program *program) {
    const float impulse[LENGTH] = {1, 0, 0, 0, 0};
    float bins[BINS][2];
    arr_array *x = arr_array_wrap(context, ARR_F32, 1, (int64_t[]){LENGTH}, NULL, impulse, ARR_HOST),
              *y = NULL;
    bool ran = arr_run(program, &x, 1, &y, 1) && arr_array_read(y, bins), right = ran;
    if (!ran) fprintf(stderr, "%s\n", arr_error(context));
    for (int k = 0; ran && k < BINS; k++) {
        printf("%g%+gj%s", bins[k][0], bins[k][1], k + 1 < BINS ? " " : "\n");
        right &= fabsf(bins[k][0] - 1) + fabsf(bins[k][1]) < 1e-6f;
    }
    arr_array_free(x);
    arr_array_free(y);
    return right;
}

int main(void) {
    Spectrum s = {0};
    arr_foreign foreign = {.name = "spectrum", .cuda = spectrum, .env = &s, .release = release};
    arr_context *context = arr_context_new(NULL);
    arr_program *program =
        arr_foreign_register(context, &foreign) ? arr_compile_source(context, source) : NULL;
    bool right = program;
    if (!program) fprintf(stderr, "%s\n", arr_error(context));
    for (int run = 0; right && run < RUNS; run++) right = transform_impulse(context, program);
    printf("%d calls to cuFFT, %d plans\n", s.calls, s.plans_made);
    if (right && arr_context_device(context)->capability) right = s.calls == RUNS && s.plans_made == 1;
    arr_program_free(program);
    arr_context_free(context);
    return right ? 0 : 1;
}
