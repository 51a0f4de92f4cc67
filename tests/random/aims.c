/* An aim for each of the compiler's transformations that chance alone would seldom reach. */
#include "tests/random/rules.h"

#include "runtime/base/arena.h"

#define STEP "stencil(s => s[$j] + $z * s[$j] - s[$j], u, $r)"
#define TWICE "var u = $a; u = " STEP "; u = " STEP "; "

const Aim aims[] = {
    {"8 elements a lane", {30000}, "{ " TWICE "u }"},
    {"4 elements a lane", {64, 256}, "{ " TWICE "u + $b }"},
    {"16 elements a lane",
     {64, 512},
     "{ var u = materialize(u8($a[:, :512])); for t in range(2) { u = stencil(s => s[$j] + s[$j] ^ s[$j], u, "
     "constant(0)) }; u }"},
    {"planes at once", {32, 32, 64}, "{ " TWICE "u }"},
    {"10 planes at once",
     {32, 32, 64},
     "{ var (u, v) = ($a, $b); for t in range($<3|4>) { (u, v) = (stencil(s => s[1, 0, $<0|1|-1>] + $z * "
     "s[-1, $<0|1|-1>, 0], u, $r) - v, u) }; u }"},
    {"threads a row",
     {40, 200},
     "bitcast(f32($a) / (f32(max($b, axis=1, keepdims=true)) + $<0.5|1e-3>), i32)"},
    {"several_steps", {64, 256}, "{ var u = $a; for t in range($<2|3>) { u = " STEP " }; u }"},
    {"rides_march", {64, 256}, "{ " TWICE "$<sum|max|argmin>(u - $w) }"},
    {"with scans on chip",
     {9, 700},
     "{ let u = scan($f, $z, $a - max($b, axis=1, keepdims=true), exclusive=$?); let d = u[:, 3:] - u[:, "
     ":-3] * u[:, -1][:, None]; $<d|sum(d, axis=1)> }"},
    {"storing values of each",
     {40, 200},
     "{ let u = $T($<max|sum>($a, axis=1)) + 1; let v = $b - u[:, None]; materialize(v * $w) + "
     "$<materialize(u)[0]|$T(sum(v[range(len(v)), 0]))> }"},
    {"row, storing values of each",
     {40, 200},
     "{ let u = materialize($E) + $a; let v = $<sum|max>(u $<* u|- $w>, axis=1); materialize(u) - "
     "$T(materialize(v)[$<0|-1>]) }"},
    {"rides_map", {90, 130}, "{ let u = $E + $a; materialize(u) - $T($<sum|max|argmin>(u ^ $w)) }"},
    {"rides_scan", {30000}, "$<sum|max>(scan($c, $z, $a) - $b)"},
    {"which total its columns",
     {64, 520},
     "{ let u = $a - $<max|min>($b, axis=1, keepdims=true); $<sum|max>(u * $w, axis=0) }"},
    {"rides_rows",
     {70, 520},
     "{ let u = $E + $a; $<materialize(u)[0]|materialize(min($a, axis=1))[0]> + $T($<sum|max>(u, axis=0)) }"},
    {"batched",
     {40, 300},
     "{ var (p, q) = ($a, $b); for t in range($<5|i64($s) & 7>) { (p, q) = (p * $z + $w, p ^ q + $T(t)) }; p "
     "- q }"},
    {"the longest in pieces",
     {30000},
     "foldSeg($f, $z, $a, concat(([0], min(cumsum($B[:500] % 13 ** $<1|2|3>), len($a)))))"},
    {"all blocks run every turn",
     {40, 100},
     "{ var u = $a; for t in range($k) { u = u * $z + $T(sum(u ^ $w)) }; u }"},
    {"replayed as graphs",
     {600},
     "{ var u = $a; for t in range(40 + (i64($s) & 31)) { u = scan($f, $T(t), u) ^ $b }; u }"},
    {"where it lies", {600}, "{ var u = $a; for t in range($k) { u[t % len(u)] = $s; u = sort(u) }; u }"},
    {"transform a row", {130, 64}, "i32(round(real(ifft(2 * fft(f32($a[:, :64] % 9))))))"},
    {"held_across", {300, 72}, "$a * $T($<sum|max>($b - $<max|min>($a, axis=0), axis=0))"},
    {"held_along", {2, 12000}, "$a - $T($<sum|max>($b + $w, axis=1, keepdims=true))"},
    {"all pairs, through",
     {72, 40},
     "{ let (u, v) = ($a, $b); generate([len(u), len(v)], (i, j) => fold($f, $z, $<u[i] - v[j]|v[j] * u[i] ^ "
     "u[0]>)) }"},
    {"for each plane",
     {64, 130},
     "{ var u = materialize(stack(($a, $b, $E))); for t in range($k) { u = $<u[[2, 0, 1]]|u * u[1]|roll(u, "
     "1, axis=2)> + "
     "$T($<sum|max>(u ^ $b, axis=0)) }; u[0] - u[1] * u[2] }"},
    {"each channel",
     {40, 90},
     "{ let u = materialize(stack(($a, $b, $E), axis=2)); fold($f, $z, u * $<$b|scan($c, $z, $b)>[:, :, "
     "None], axis=1) }"},
    {"3 scatters at once",
     {9000},
     "{ var u = fill([$<7|3000>], $z); u[$B % 7] += $a; u[$B % len(u)] += $b; u[$B % 5] += $E; u }"},
    {"a transposed copy",
     {200, 50},
     "{ let (u, v) = materialize(($a, $b)); generate([len(u)], i => { var r = v[i]; for j in range($<1|7>, "
     "len(r)) { r[j] += r[j - 1] * u[i, j$<| - 1>] }; r }) }"},
    {"to transpose", {132, 200}, "transpose($E) + transpose($b)[:, $<0|-1>][:, None]"},
    {"element by element", {6000}, "fold($c, $z, windows($a, $<17|40>, 1)$<| * $s>, axis=1)"},
    {"too few threads", {3000, 100}, "$<sum|max>(fold($f, $z, $a - $w, axis=1) * $s)"},
    {"_filter_", {30000}, "$a[$<$m|$B % 50 == 0|$B % 50 != 0>]"},
    {"radix passes, in tiles", {20000}, "$<sort|argsort>($E, descending=$?)"},
    {"into bins on chip", {30000}, "permute($c, fill([$<7|100>], $z), $B % 7, $a$<|, where=$m>)"},
};

const int aim_count = COUNT_OF(aims);
