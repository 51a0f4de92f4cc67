/* Fills in the holes of rules, from left to right, so that a seed gives one program under any compiler. */
#include "tests/random/program.h"
#include "tests/random/rules.h"

#include <string.h>

enum { MOST_NESTING = 3 };

/* What a rule is about: one of the program's values, or its row at `depth` indices, or a variable like that.
 */
typedef struct Subject {
    const char *text;
    Type type;
    int rank, axis;
    int origin, depth;
    int nesting; /* the rules around this one */
} Subject;

typedef struct Writer {
    Program *p;
    Text text;
    ValueSet named;
} Writer;

#define SAY(w, ...) text_add((w)->p->arena, &(w)->text, __VA_ARGS__)
#define ONE_OF(w, ...) ((const char *[]){__VA_ARGS__})[draw(w, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static int draw(Writer *w, int limit) { return random_below(w->p, limit); }

static void expand(Writer *w, const Subject *s, const char *text);

/* ---- Values */

static const Tensor *tensor_of(const Writer *w, int value) { return &w->p->values[value].tensors[0]; }

/* Whether the last `rank` axes of two values agree, at every size. */
static bool same_tail(const Writer *w, int a, int b, int rank) {
    for (int size = 0; size < w->p->size_count; size++) {
        const Tensor *x = &w->p->values[a].tensors[size], *y = &w->p->values[b].tensors[size];
        for (int k = 1; k <= rank; k++)
            if (x->shape[x->rank - k] != y->shape[y->rank - k]) return false;
    }
    return true;
}

/* A value of this rank that matches the end of `like`, unless that is -1. Gives -1 if there is none. */
static int find_value(Writer *w, int rank, int like) {
    int found = -1;
    for (int k = 0, seen = 0; k < w->p->count; k++)
        if (tensor_of(w, k)->rank == rank && (like < 0 || same_tail(w, k, like, rank)) && !draw(w, ++seen))
            found = k;
    return found;
}

/* The text of a value's row as `type`, with floats kept small. */
static const char *value_as(Writer *w, Type type, int value, int depth) {
    Arena *arena = w->p->arena;
    const char *text = arena_printf(arena, "v%d", value), *name = arr_type_name(type);
    for (int d = 0; d < depth; d++) text = arena_printf(arena, "%s[i%d]", text, d);
    w->named |= VALUE(value);
    Type from = tensor_of(w, value)->type;
    if (type == ARR_BOOL && from != ARR_BOOL) return arena_printf(arena, "(i64(%s) %% 3 == 1)", text);
    if (is_inexact(type) && from != ARR_BOOL && !(is_inexact(from) && w->p->values[value].small))
        return arena_printf(arena, "%s(i64(%s) %% 17 - 8)", name, text);
    return type == from ? text : arena_printf(arena, "%s(%s)", name, text);
}

/* An array that has the subject's last `rank` axes. */
static void say_partner(Writer *w, const Subject *s, Type type, int rank) {
    int value = draw(w, 2) && s->depth ? -1 : find_value(w, rank, s->origin), depth = 0;
    if (value < 0) value = find_value(w, s->depth + s->rank, s->origin), depth = s->depth;
    SAY(w, "%s", value_as(w, type, value, depth));
}

static void say_literal(Writer *w, Type type) {
    if (type == ARR_BOOL)
        SAY(w, "%s", ONE_OF(w, "true", "false"));
    else if (type_in(type, UNSIGNED) || draw(w, 3))
        SAY(w, "%d%s", draw(w, 6), arr_type_name(type));
    else
        SAY(w, "(-%d%s)", 1 + draw(w, 5), arr_type_name(type));
}

/* In a lambda, it may vary from row to row. */
static void say_number(Writer *w, const Subject *s, Type type) {
    if (s->depth && draw(w, 2))
        SAY(w, "%s(i%d %% 3)", arr_type_name(type), draw(w, s->depth));
    else
        SAY(w, "%s", value_as(w, type, find_value(w, 0, -1), 0));
}

/* ---- Formulas. In a form, @ is an operand of the formula's type, and # a bool; ' is a leaf, so that
 * products of floats stay small; Z is a literal, and T the type. The first operand holds the subject. */

typedef struct Formula {
    const Subject *subject;
    bool of_numbers; /* its leaves are p and q, not arrays */
} Formula;

static const char *integer_form(Writer *w) {
    return ONE_OF(w, "(@ + @)", "(@ + @)", "(@ - @)", "(@ * @)", "(@ * Z + @)", "(@ & @)", "(@ | @)",
                  "(@ ^ @)", "min(@, @)", "max(@, @)", "(@ // (@ | 1))", "(@ % (@ | 1))", "quot(@, @ | 1)",
                  "rem(@, 7)", "(@ // 3)", "(@ % 10)", "(@ >> 2)", "(@ << (i64(@) % 70))", "(@ ** 3)",
                  "abs(@)", "(-(@ + 1))", "(~@)", "sign(@)", "T(popcount(@))", "T(clz(@))", "clamp(@, 1, 9)",
                  "where(#, @, @)", "{ let (x, y) = (@, @); where(y != 0, x // y, x) }");
}

static const char *float_form(Writer *w) {
    return ONE_OF(w, "(@ + @)", "(@ - @)", "(' * ')", "(' * Z + @)", "min(@, @)", "max(@, @)", "abs(@)",
                  "(-@)", "floor(@ / 2)", "round(@ / 4)", "(@ % 5)", "(@ // 3)", "floor(sqrt(abs(@)))",
                  "where(#, @, @)");
}

static const char *bool_form(Writer *w) {
    return ONE_OF(w, "(@ && @)", "(@ || @)", "(!@)", "(@ != @)", "where(#, @, @)");
}

static void say_leaf(Writer *w, Formula f, Type type, bool main) {
    const Subject *s = f.subject;
    if (!main && !draw(w, 4)) {
        say_literal(w, type);
    } else if (!main && !f.of_numbers) {
        say_partner(w, s, type, draw(w, 3) ? s->rank : draw(w, s->rank + 1));
    } else {
        const char *text = f.of_numbers ? ONE_OF(w, "p", "q") : s->text;
        bool shrinks = is_inexact(type) && type_in(s->type, INTEGERS);
        if (type == s->type)
            SAY(w, "%s", text);
        else
            SAY(w, shrinks ? "%s(%s %% 9)" : "%s(%s)", arr_type_name(type), text);
    }
}

static void say_formula(Writer *w, Formula f, Type type, int depth, bool main);

static void say_form(Writer *w, Formula f, Type type, const char *form, int depth, bool main) {
    for (const char *c = form; *c; c++) {
        if (strchr("@#'", *c)) {
            say_formula(w, f, *c == '#' ? ARR_BOOL : type, *c == '\'' ? 0 : draw(w, depth), main);
            main = false;
        } else if (*c == 'Z') {
            say_literal(w, type);
        } else if (*c == 'T') {
            SAY(w, "%s", arr_type_name(type));
        } else {
            SAY(w, "%c", *c);
        }
    }
}

static void say_formula(Writer *w, Formula f, Type type, int depth, bool main) {
    if (type == ARR_BOOL && f.subject->type != ARR_BOOL && (!depth || draw(w, 2)))
        say_form(w, f, f.subject->type, ONE_OF(w, "(@ < @)", "(@ >= @)", "(@ == @)", "(@ != Z)"), 1, main);
    else if (!depth)
        say_leaf(w, f, type, main);
    else if (f.of_numbers && !draw(w, 5))
        say_form(w, f, type, "(if # { @ } else { @ })", depth, main);
    else
        say_form(w, f, type,
                 type == ARR_BOOL   ? bool_form(w)
                 : is_inexact(type) ? float_form(w)
                                    : integer_form(w),
                 depth, main);
}

/* ---- Other holes */

static const char *commuting_function(Writer *w, Type type) {
    if (type == ARR_BOOL) return ONE_OF(w, "(&&)", "(||)", "(!=)");
    if (type_in(type, HALVES)) return ONE_OF(w, "min", "max");
    if (type_in(type, FLOATS)) return ONE_OF(w, "(+)", "(+)", "min", "max");
    return ONE_OF(w, "(+)", "(+)", "(+)", "min", "max", "(^)", "(|)", "(*)",
                  "{ let c = $s; (p, q) => p + q + c }", "{ let c = $s; (p, q) => p + q + p * q * c }");
}

static const char *associative_function(Writer *w, Type type) {
    if (draw(w, 3)) return commuting_function(w, type);
    return ONE_OF(w, "(p, q) => q", "(p, q) => p", "(p, q) => if q == $T(0) { p } else { q }",
                  "{ let c = $s; (p, q) => where(p > c, p, q) }");
}

/* Some of the axes in rising order, or all of them in any. */
static void say_axes(Writer *w, const Subject *s, bool all) {
    int axes[ARR_MAX_RANK], count = 0;
    for (int k = 0; k < s->rank; k++) {
        if (!all && k != s->axis && draw(w, 2)) continue;
        int place = all ? draw(w, count + 1) : count;
        if (place < count) axes[count] = axes[place];
        axes[place] = k;
        count++;
    }
    for (int k = 0; k < count; k++) SAY(w, "%s%d%s", k ? ", " : "[", axes[k], k + 1 < count ? "" : "]");
}

static bool has_elements(const Writer *w, const Subject *s) {
    for (int size = 0; size < w->p->size_count; size++)
        if (!tensor_size(&w->p->values[s->origin].tensors[size])) return false;
    return true;
}

static bool suits(const Writer *w, const Subject *s, const Rule *rule, int needed) {
    return s->rank >= rule->lowest_rank && s->rank <= rule->highest_rank && type_in(s->type, rule->types) &&
           (rule->flags & needed) == needed && (!(rule->flags & NONEMPTY) || has_elements(w, s)) &&
           (needed & FAILS || !(rule->flags & FAILS)) && !(rule->flags & VARIES && s->depth) &&
           !(rule->flags & NESTS && s->nesting == MOST_NESTING);
}

static void say_rule(Writer *w, Subject s, int needed_flags) {
    const Rule *chosen = NULL;
    for (int k = 0, total = 0; k < rule_count; k++)
        if (suits(w, &s, &rules[k], needed_flags) && draw(w, total += rules[k].weight) < rules[k].weight)
            chosen = &rules[k];
    s.axis = s.rank ? draw(w, s.rank) : 0;
    expand(w, &s, chosen->text);
}

static void say_row_rule(Writer *w, Subject s) {
    s.text = arena_printf(w->p->arena, "%s[i%d]", s.text, s.depth++);
    s.rank--;
    s.nesting++;
    say_rule(w, s, 0);
}

static void say_variable_rule(Writer *w, Subject s) {
    s.text = arena_printf(w->p->arena, "y%d", s.nesting++);
    say_rule(w, s, KEEPS);
}

/* The holes that stand for other text with holes. */
static const char *phrase(Writer *w, const Subject *s, char hole) {
    switch (hole) {
    case 'n': return "shape($a)[$x]";
    case 'J': return "broadcast($B, shape($a))";
    case 'o': return "$V[:4]";
    case 'k': return "$<1|2|3|4>";
    case 'd': return "$<-2|-1|0|1|2>";
    case '?': return "$<true|false>";
    case 'r': return "$<clamp|mirror|wrap|constant($z)>";
    case 'S': return "$<$k:|:-$k|1:-1|::2|::-1|$k:-$k:3|-2::-2|:$k|-$k:|$n // 2:|:($n + 2) // 3>";
    case 'O': return "concat(([0], min(cumsum($v[:300] * 7919 % $<3|70|3000>), len($a)), [len($a)]))";
    case 'c': return commuting_function(w, s->type);
    case 'f': return associative_function(w, s->type);
    default: error_throw(w->p->arena->error, NOWHERE, "a rule has the unknown hole $%c", hole);
    }
}

static void fill_hole(Writer *w, const Subject *s, char hole) {
    switch (hole) {
    case 'a': SAY(w, "%s", s->text); break;
    case 'T': SAY(w, "%s", arr_type_name(s->type)); break;
    case 'U': SAY(w, "%s", arr_type_name(random_type(w->p))); break;
    case 'b': say_partner(w, s, s->type, s->rank); break;
    case 'B': say_partner(w, s, ARR_I64, s->rank); break;
    case 'm': say_partner(w, s, ARR_BOOL, s->rank); break;
    case 'w': say_partner(w, s, s->type, draw(w, s->rank + 1)); break;
    case 's': say_number(w, s, s->type); break;
    case 'z': say_literal(w, s->type); break;
    case 'v': SAY(w, "%s", value_as(w, ARR_I64, find_value(w, 1, -1), 0)); break;
    case 'V': SAY(w, "%s", value_as(w, s->type, find_value(w, 1, -1), 0)); break;
    case 'x': SAY(w, "%d", s->axis); break;
    case ':': SAY(w, "%.*s", 3 * s->axis, ":, :, :, "); break;
    case 'P': say_axes(w, s, true); break;
    case 'X': say_axes(w, s, false); break;
    case 'j': expand(w, s, s->rank == 1 ? "$d" : s->rank == 2 ? "$d, $d" : "$d, $d, $d"); break;
    case 'e': say_formula(w, (Formula){s}, random_type(w->p), 3, true); break;
    case 'E': say_formula(w, (Formula){s}, s->type, 3, true); break;
    case 'l': say_formula(w, (Formula){s, true}, s->type, 2, true); break;
    case 'i': SAY(w, "i%d", s->depth); break;
    case 'y': SAY(w, "y%d", s->nesting); break;
    case 'R': say_row_rule(w, *s); break;
    case 'K': say_variable_rule(w, *s); break;
    default: expand(w, s, phrase(w, s, hole));
    }
}

/* Expands one of the choices at `text`, and gives the place of the ">" that ends them. */
static const char *choose(Writer *w, const Subject *s, const char *text) {
    const char *chosen = text, *end = strchr(text, '>');
    for (int seen = 1; text < end; text++)
        if (*text == '|' && !draw(w, ++seen)) chosen = text + 1;
    expand(w, s, arena_printf(w->p->arena, "%.*s", (int)strcspn(chosen, "|>"), chosen));
    return end;
}

static void expand(Writer *w, const Subject *s, const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c != '$')
            SAY(w, "%c", *c);
        else if (*++c == '<')
            c = choose(w, s, c + 1);
        else
            fill_hole(w, s, *c);
    }
}

/* Mostly the last value, so that statements chain and there is something to fuse. */
static int choose_subject(Writer *w) {
    int last = w->p->count - 1, value = draw(w, 2) ? last : draw(w, last + 1);
    if (w->p->on_grid && tensor_of(w, value)->rank < 2) value = last;
    return tensor_of(w, value)->rank ? value : 1 + draw(w, last);
}

const char *random_statement(Program *program, bool may_fail, ValueSet *named) {
    Writer w = {program};
    bool is_aimed = program->aim && program->count == program->parameter_count;
    int value = is_aimed ? program->count - 1 : choose_subject(&w);
    Type type = tensor_of(&w, value)->type;
    bool is_local = program->on_grid && draw(&w, 5);
    Subject subject = {value_as(&w, type, value, 0), type, tensor_of(&w, value)->rank, .origin = value};
    if (is_aimed)
        expand(&w, &subject, program->aim->text);
    else
        say_rule(&w, subject, may_fail ? FAILS : is_local ? LOCAL : 0);
    *named |= w.named;
    return w.text.chars;
}
