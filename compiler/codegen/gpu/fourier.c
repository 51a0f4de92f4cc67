/* Stockham's algorithm, with eight complex numbers in each thread of a row's team: number k of thread t is
 * always element t + k * team. Between rounds of butterflies they change hands through shared memory. A real
 * row is transformed as half as many complex numbers, whose spectrum is then untangled. */
#include "compiler/codegen/gpu/fourier.h"

#include "compiler/codegen/gpu/gpu.h"

#include <math.h>

enum { ITEMS = 8, LEAST_THREADS = 128, BANKS = 16 /* of shared memory, for complex numbers */ };

typedef struct Complex {
    Val re, im;
} Complex;

typedef struct Transform {
    Emitter *e;
    int length, team;
    double sign; /* of the exponent */
    Val lane;    /* a u32 */
    Ptr shared;  /* the row's */
    Complex items[ITEMS];
} Transform;

/* ---- Arithmetic */

static Val number(Gen *g, double x) { return gen_const(g, ARR_F32, scalar_of_double(ARR_F32, x)); }
static Val negated(Gen *g, Val x) { return gen_unary(g, OP_NEG, x); }
static Complex parts_of(Gen *g, Val z) {
    return (Complex){gen_unary(g, OP_REAL, z), gen_unary(g, OP_IMAG, z)};
}
static Val joined(Gen *g, Complex z) { return gen_binary(g, OP_COMPLEX, z.re, z.im); }

static Complex each_part(Gen *g, Op op, Complex a, Complex b) {
    return (Complex){gen_binary(g, op, a.re, b.re), gen_binary(g, op, a.im, b.im)};
}

static Complex times(Gen *g, Complex a, Complex b) {
    Val re = gen_op(g, OP_MULADD, ARR_F32, (Val[]){a.re, b.re, negated(g, gen_mul(g, a.im, b.im))});
    return (Complex){re, gen_op(g, OP_MULADD, ARR_F32, (Val[]){a.re, b.im, gen_mul(g, a.im, b.re)})};
}

/* Turned by so many eighths of a circle, from 0 to 3. */
static Complex turned(const Transform *t, Complex z, int eighths) {
    Gen *g = t->e->g;
    if (eighths % 2) z = times(g, z, (Complex){number(g, M_SQRT1_2), number(g, t->sign * M_SQRT1_2)});
    if (eighths < 2) return z;
    return t->sign > 0 ? (Complex){negated(g, z.im), z.re} : (Complex){z.im, negated(g, z.re)};
}

/* The transform of `count` numbers that lie `stride` apart. */
static void butterfly(const Transform *t, const Complex *in, int stride, int count, Complex *out) {
    if (count == 1) {
        *out = *in;
        return;
    }
    int half = count / 2;
    butterfly(t, in, 2 * stride, half, out);
    butterfly(t, in + stride, 2 * stride, half, out + half);
    for (int k = 0; k < half; k++) {
        Complex even = out[k], odd = turned(t, out[half + k], k * ITEMS / count);
        out[k] = each_part(t->e->g, OP_ADD, even, odd);
        out[half + k] = each_part(t->e->g, OP_SUB, even, odd);
    }
}

/* A table of `count` numbers of that size, each a further `step` of a circle round from `first`. */
static Ptr roots(const Transform *t, int count, double first, double step, double size) {
    float *parts = NEW(t->e->arena, float, 2 * count), *part = parts;
    for (int k = 0; k < count; k++) {
        double angle = t->sign * 2 * M_PI * (first + k * step);
        *part++ = (float)(size * cos(angle));
        *part++ = (float)(size * sin(angle));
    }
    return gen_table(t->e->g, ARR_C64, parts, count);
}

/* ---- Rounds */

static Val place_of(const Transform *t, int item) {
    return gen_with(t->e->g, OP_ADD, t->lane, (int64_t)item * t->team);
}

/* A gap after each row of banks keeps strided writes apart. */
static Ptr shared_at(const Transform *t, Val place) {
    Gen *g = t->e->g;
    return gen_offset(g, t->shared, gen_add(g, place, gen_with(g, OP_QUOT, place, BANKS)));
}

static void publish(const Transform *t, const Val *places, bool is_first) {
    Gen *g = t->e->g;
    if (!is_first) gpu_barrier(g);
    for (int k = 0; k < ITEMS; k++) gen_set(g, shared_at(t, places[k]), joined(g, t->items[k]));
    gpu_barrier(g);
}

/* Joins transforms of `done` numbers, `radix` at a time. Gives the place where each item then belongs. */
static void run_round(Transform *t, int done, int radix, Val *places) {
    Gen *g = t->e->g;
    int stride = ITEMS / radix;
    for (int r = 1; done > 1 && r < radix; r++) {
        Ptr table = roots(t, done, 0, (double)r / (done * radix), 1);
        for (int b = 0; b < stride; b++) {
            Val root = gen_load(g, table, gen_with(g, OP_AND, place_of(t, b), done - 1));
            t->items[b + r * stride] = times(g, t->items[b + r * stride], parts_of(g, root));
        }
    }
    for (int b = 0; b < stride; b++) {
        Complex out[ITEMS];
        butterfly(t, t->items + b, stride, radix, out);
        Val within = gen_with(g, OP_AND, place_of(t, b), done - 1);
        Val first =
            gen_add(g, gen_with(g, OP_MUL, gen_with(g, OP_AND, place_of(t, b), -done), radix), within);
        for (int r = 0; r < radix; r++) {
            t->items[b + r * stride] = out[r];
            places[b + r * stride] = gen_with(g, OP_ADD, first, (int64_t)r * done);
        }
    }
}

/* After the last round each item is in its own place. */
static void run_rounds(Transform *t, Val *places) {
    Gen *g = t->e->g;
    for (int done = 1; done < t->length; done *= ITEMS) {
        if (done > 1) publish(t, places, done == ITEMS);
        for (int k = 0; done > 1 && k < ITEMS; k++)
            t->items[k] = parts_of(g, gen_get(g, shared_at(t, place_of(t, k))));
        run_round(t, done, t->length / done < ITEMS ? t->length / done : ITEMS, places);
    }
}

/* Bin k of a real row comes from bins k and -k of the complex one. Gives the last bin, in the first thread.
 */
static Complex untangle(Transform *t, const Val *places) {
    Gen *g = t->e->g;
    Complex last = {gen_sub(g, t->items[0].re, t->items[0].im), number(g, 0)},
            half = {number(g, .5), number(g, .5)};
    Ptr table = roots(t, t->length, .25, .5 / t->length, .5);
    publish(t, places, false);
    for (int k = 0; k < ITEMS; k++) {
        Val opposite =
            gen_with(g, OP_AND, gen_sub(g, gen_number(g, ARR_U32, t->length), place_of(t, k)), t->length - 1);
        Complex own = t->items[k], image = parts_of(g, gen_get(g, shared_at(t, opposite)));
        Complex root = parts_of(g, gen_load(g, table, place_of(t, k)));
        image.im = negated(g, image.im);
        t->items[k] = each_part(g, OP_ADD, each_part(g, OP_MUL, each_part(g, OP_ADD, own, image), half),
                                times(g, each_part(g, OP_SUB, own, image), root));
    }
    Val is_first = gen_with(g, OP_EQ, t->lane, 0);
    t->items[0].im = gen_select(g, is_first, last.im, t->items[0].im);
    return last;
}

/* ---- The kernel */

static void compute_row(Transform *t, Node *input, Val row, int parts) {
    Emitter *e = t->e;
    Nodes shape = e->task->shape;
    Point p = {0};
    unflatten(e, shape.items, shape.count - 1, local(e, row, 1), 1, &p);
    Node *first = index_times(e, local(e, gen_convert(e->g, ARR_I64, t->lane), 1), parts);
    Accesses wanted = {0};
    for (int i = 0; i < ITEMS * parts; i++) {
        p.at[top_bit(input->axes)] = index_plus(e, first, (int64_t)(i - i % parts) * t->team + i % parts);
        PUSH(e->arena, wanted, (Access){input, p});
    }
    prefetch(e, wanted);
    for (int k = 0; k < ITEMS; k++) {
        Access *access = wanted.items + (ptrdiff_t)k * parts;
        Val value = element(e, input, &access->point);
        t->items[k] =
            parts == 1 ? parts_of(e->g, value) : (Complex){value, element(e, input, &access[1].point)};
    }
}

/* A row past the last is worked on as if it were the last, so that whole blocks meet. */
void launch_fourier(Planner *p, Task *task) {
    Foreign call = ir_as_foreign(task->node);
    bool is_real = call.routine == ROUTINE_RFFT;
    int length = fate_of(p->s, task->node)->transformed_length / (1 + is_real), team = length / ITEMS;
    Emitter *e = begin_kernel(p, task, team > LEAST_THREADS ? team : LEAST_THREADS);
    Gen *g = e->g;
    int each = e->threads / team, room = length + length / BANKS;
    Node *rows = ir_count(e->graph, task->shape.items, task->shape.count - 1);
    e->blocks = ir_ceiling(e->graph, rows, ir_int(e->graph, each));
    Val own = gen_with(g, OP_IDIV, gpu_thread(g), team),
        row = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), each), own);
    Transform t = {e, length, team, call.routine == ROUTINE_IFFT ? 1 : -1};
    t.lane = gen_convert(g, ARR_U32, gen_with(g, OP_AND, gpu_thread(g), team - 1));
    t.shared = gen_offset(g, gpu_shared(g, ARR_C64, each * room), gen_with(g, OP_MUL, own, room));

    Val places[ITEMS];
    compute_row(&t, call.inputs.items[0], gen_binary(g, OP_MIN, row, index_value(e, index_plus(e, rows, -1))),
                1 + is_real);
    run_rounds(&t, places);
    Complex last = is_real ? untangle(&t, places) : t.items[0];
    GEN_IF (g, gen_less(g, row, index_value(e, rows))) {
        Ptr out = slot_pointer(e, fate_of(e->s, task->node)->outputs[0]->slot, ARR_C64, WRITTEN);
        out = gen_offset(g, out, gen_with(g, OP_MUL, row, length + is_real));
        for (int k = 0; k < ITEMS; k++) gen_store(g, out, place_of(&t, k), joined(g, t.items[k]));
        if (is_real)
            GEN_IF (g, gen_with(g, OP_EQ, t.lane, 0)) gen_store(g, out, gen_int(g, length), joined(g, last));
    }
    end_kernel(e, "fft", arena_printf(e->arena, "%d threads transform a row as they compute it", team));
}
