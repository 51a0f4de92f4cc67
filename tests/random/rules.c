/* A rule for each way to use each operation. Floats in a subject are small whole numbers, and a rule must
 * give the same value in whatever order a device adds them. */
#include "tests/random/rules.h"

#include "runtime/base/arena.h"

enum { ANY = REALS, EXACT = BOOLS | INTEGERS, NUMERIC = NUMBERS | HALVES, TOP = ARR_MAX_RANK };

const Rule rules[] = {
    /* Elements */
    {16, 0, TOP, ANY, LOCAL, "$e"},
    {10, 0, TOP, ANY, KEEPS | LOCAL, "$E"},
    {3, 1, TOP, ANY, KEEPS, "zipWith((p, q) => $l, $a, $b)"},
    {2, 1, TOP, ANY, KEEPS, "map(p => { let q = $s; $l }, $a)"},
    {1, 1, 1, ANY, 0, "$U(range(len($a)) % 11)"},
    {1, 2, 2, ANY, 0, "generate(shape($a), (j, l) => $U((j * $k + l) % 11))"},
    {3, 1, 1, NUMERIC, 0, "$<$a[:, None] - $o|$o[:, None] * $a>"},
    {1, 1, TOP, ANY, KEEPS, "materialize($a)"},
    {1, 1, TOP, FLOATS, KEEPS, "$<real|imag>(reverse(complex($a, $b), axis=$x) * conj(complex($b, $w)))"},
    {1, 0, TOP, 1 << ARR_F32, 0, "bitcast($a + 17, $<i32|u32>)"},
    {1, 1, TOP, INTEGERS, KEEPS, "$a + $T(randint($k, shape($a), 0, 100))"},

    /* Views and gathers */
    {5, 1, TOP, ANY, 0, "$a[$:$S]"},
    {2, 2, TOP, ANY, 0, "$a[$S, $S]"},
    {2, 1, TOP, ANY, NONEMPTY, "$a[$:$<0|-1|$n // 2>]"},
    {1, 1, 3, ANY, 0, "$a[$:None]"},
    {4, 2, TOP, ANY, 0, "transpose($a$<|, $P>)"},
    {2, 1, TOP, ANY, KEEPS, "reverse($a, axis=$x)"},
    {2, 1, TOP, ANY, KEEPS, "roll($a, $<$d|i64($s) % 100>, axis=$x)"},
    {2, 2, TOP, ANY, 0, "flatten($a)"},
    {2, 2, TOP, ANY, KEEPS, "reshape(transpose($a), shape($a))"},
    {1, 1, TOP, ANY, 0, "reshape(flatten($a)[:size($a) // 3 * 3], $<[size($a) // 3, 3]|[3, size($a) // 3]>)"},
    {1, 1, 1, ANY, 0, "broadcast($a, [$k, len($a)])"},
    {3, 1, TOP, ANY, 0, "concat(($a, $b[$:$S]$<|, $b>), axis=$x)"},
    {2, 1, 3, ANY, 0, "stack(($a, $b), axis=$x)"},
    {2, 0, 2, ANY, 0, "[$a, $b, $E]"},
    {2, 1, 3, ANY, NONEMPTY, "pad($a, $<1|2>, $r)"},
    {1, 1, 2, ANY, 0, "windows($a, $k, $k)"},
    {4, 1, TOP, ANY, NONEMPTY, "$a[$:$<$v[:5]|range(0, $n, 2) * 7> % $n]"},
    {2, 1, 1, ANY, NONEMPTY | KEEPS, "$a[$J % len($a)]"},
    {2, 1, 1, ANY, NONEMPTY, "$a[$v % len($a)]"},
    {1, 2, 2, ANY, NONEMPTY | KEEPS, "$a[$J % len($a), $J % shape($a)[1]]"},
    {1, 1, 1, ANY, NONEMPTY, "backpermute([len($a) + $k], j => j * $k % len($a), $a)"},
    {2, 1, 1, ANY, KEEPS, "map(j => if j >= 0 && j < len($a) { $a[j] } else { $z }, $J)"},
    {1, 1, 1, ANY, KEEPS, "generate([len($a)], j => where(j >= 2, $a[j - 2], $s))"},

    /* Folds and scans */
    {5, 1, TOP, ANY, 0, "sum($a$<|, axis=$x|, axis=$x|, axis=$X|, axis=$x, keepdims=true>)"},
    {1, 1, TOP, INTEGERS, 0, "prod($a | 1, axis=$x)"},
    {2, 1, TOP, NUMERIC, NONEMPTY, "$<min|max|argmin|argmax>($a$<|, axis=$x|, axis=$x>)"},
    {1, 1, TOP, ANY, 0, "$<any|all>($m$<|, axis=$x>)"},
    {1, 1, TOP, FLOATS, NONEMPTY, "mean($a, axis=$x)"},
    {5, 1, TOP, ANY, 0, "fold($f, $<$z|$s>, $a$<|, axis=$x|, axis=$x|, axis=$X>)"},
    {3, 1, TOP, NUMERIC, NONEMPTY | KEEPS, "$a - $<max|min>($b, axis=$x, keepdims=true)"},
    {2, 1, TOP, INTEGERS, KEEPS, "$a * $T(sum($b$<|, axis=$x, keepdims=true>))"},
    {3, 1, TOP, INTEGERS, 0,
     "fold((p, q) => (p.0 * q.0, p.1 * q.0 + q.1), ($z, $s), ($a | 1, $b)$<|, axis=$x>).1"},
    {3, 1, TOP, INTEGERS, KEEPS,
     "scan((p, q) => (p.0 * q.0, p.1 * q.0 + q.1), ($z, $s), ($a | 1, $b), axis=$x, exclusive=$?, "
     "reverse=$?).1"},
    {5, 1, TOP, ANY, KEEPS, "scan($f, $<$z|$s>, $a, axis=$x, exclusive=$?, reverse=$?)"},
    {2, 1, TOP, EXACT | FLOATS, 0, "cumsum($a, axis=$x)"},
    {1, 1, TOP, NUMERIC, KEEPS, "$<cummin|cummax>($a, axis=$x)"},
    {1, 1, 1, NUMBERS, 0, "dot($a, $b)"},
    {2, 2, 2, INTEGERS, 0, "$<$a @ transpose($b[:5])|transpose($a) @ $b[:, :3]|$a @ $T(sum($b, axis=0))>"},
    {1, 2, 2, FLOATS, 0, "$<$a @ transpose($b[:40])|transpose($a[:, :40]) @ $b[:, :33]>"},
    {3, 1, 1, ANY, 0, "foldSeg($f, $z, $a, $O)"},
    {3, 1, 1, ANY, KEEPS, "scanSeg($f, $z, $a, $O)"},
    {2, 1, 1, ANY, 0, "{ let o = $O; generate([len(o) - 1], j => fold($f, $z, $a[o[j]:o[j + 1]])) }"},
    {1, 1, 1, INTEGERS, KEEPS, "generate([len($a)], j => $T(sum($a[j:j + (i64($a[j]) & 7)] * $a[j])))"},
    {1, 1, 1, INTEGERS, KEEPS,
     "generate([len($a)], j => { var p = $s; for q in $a[j:j + (j & 3)] { p = $l }; p })"},

    /* Lengths that depend on the data */
    {3, 1, 1, ANY, VARIES, "filter(p => { let q = $s; $l > $z }, $a)"},
    {1, 1, 1, ANY, VARIES, "filter(p => p.0, ($m, $a)).1"},
    {2, 1, TOP, ANY, VARIES, "$a[$m]"},
    {1, 1, 1, ANY, VARIES, "nonzero($m)"},
    {1, 1, 1, ANY, VARIES, "repeat($a, $B % 3)"},
    {1, 1, 1, NUMERIC, VARIES, "unique($a)"},

    /* Writes */
    {3, 1, 1, ANY, NONEMPTY | KEEPS, "permute($c, $a, $B % len($a), $b$<|, where=$m>)"},
    {3, 1, TOP, ANY, 0, "permute($c, fill([$<7|1000|5000>], $z), $B % 7 * $<1|0>, $a$<|, where=$m>)"},
    {1, 1, TOP, ANY, 0, "permute($c, fill([5, 701], $z), ($B % 5, $B % 701), $a)"},
    {1, 2, TOP, ANY, NONEMPTY | KEEPS, "permute($c, $a, $<$v[:5]|range(0, len($a), 2) * 7> % len($a), $s)"},
    {2, 2, 2, ANY, NONEMPTY | KEEPS, "$<scatter(|permute($c, >$a, sum($B, axis=1) % len($a), $b)"},
    {1, 1, 1, NUMERIC, NONEMPTY | KEEPS,
     "permute((p, q) => (max(p.0, q.0), min(p.1, q.1)), ($a, $b), $B % len($a), ($b, $b)).$<0|1>"},
    {3, 1, 1, ANY, NONEMPTY | KEEPS, "scatter($a, $B % len($a), $b$<|, where=$m>)"},
    {1, 1, 1, ANY, KEEPS, "{ let j = $B; scatter($a, j, $b, where=j >= 0 && j < len($a)) }"},
    {2, 1, TOP, ANY, 0, "histogram($B % $<3|256>, $<256|3000>)"},
    {3, 1, TOP, ANY, KEEPS, "{ var u = $a; u[$:$S] = $s; u }"},
    {3, 1, TOP, ANY, KEEPS, "{ var u = $a; u[$:$<1:|:-1>] = $<u|$b>[$:$<1:|:-1|-2::-1>]; u }"},
    {2, 1, TOP, NUMBERS, KEEPS, "{ var u = $a; u[$:::2] $<+|-|*>= $b[$:::2]; u }"},
    {1, 1, TOP, ANY, KEEPS, "{ var u = $a; u[$m] = $s; u }"},
    {2, 1, TOP, ANY, NONEMPTY | KEEPS, "{ var u = $a; u[$:i64($s) % $n] = $<u|$b>[$:-1]; u }"},
    {1, 1, 1, NUMBERS, NONEMPTY | KEEPS, "{ var u = $a; u[$B % len(u)] $<=|+=> $<u|$b>; u }"},

    /* Stencils */
    {5, 1, 3, ANY, NONEMPTY | KEEPS | LOCAL, "stencil(s => { let (p, q) = (s[$j], s[$j]); $l }, $a, $r)"},
    {3, 1, 3, NUMBERS, KEEPS | LOCAL, "stencil(s => s[$j] + $z * s[$j] - s[$j], $a, $r)"},
    {1, 2, 2, NUMBERS, LOCAL, "stencil(s => $<sum|max>(s[-1:2, $<-1|0>:2]), $a, ($r, $r))"},
    {2, 1, TOP, NUMBERS, LOCAL, "$a[$:2:] - $a[$:1:-1] * $b[$::-2]"},
    {1, 1, TOP, NUMBERS, KEEPS | LOCAL, "roll($a, $d, axis=$x) + $b - roll($a, $d, axis=$x)"},
    {1, 1, TOP, NUMBERS, NONEMPTY | LOCAL, "{ let u = pad($a, $k, $r); u[$:2:] - u[$::-2] }"},
    {1, 1, TOP, NUMBERS, KEEPS | LOCAL,
     "{ var u = $a; u[$:1:-1] $<=|+=> u[$:2:] - u[$::-2] + $b[$:1:-1]; u }"},
    {1, 1, 3, EXACT, NONEMPTY | KEEPS | LOCAL,
     "{ var u = $a; for t in range($<$k|7|i64($s) & 15>) { u = stencil(s => { let (p, q) = (s[$j], s[$j]); "
     "$l }, u, $r) }; u }"},
    {1, 1, 3, INTEGERS, KEEPS | LOCAL,
     "{ var (u, w, c) = ($a, $b, $w); for t in range($<7|i64($s) & 15>) { (u, w) = (stencil(s => s[$j] - "
     "s[$j], u, $r) + w * c, u + $T(t)) }; u ^ w }"},

    /* Sorts */
    {2, 1, TOP, NUMERIC, KEEPS, "sort($a, descending=$?)"},
    {2, 1, TOP, NUMERIC, 0, "argsort($a, descending=$?)"},
    {1, 1, TOP, ANY, KEEPS, "sortBy($B, $a)"},
    {1, 1, 1, NUMERIC, 0, "searchsorted(sort($a), $T($v % 13))"},

    /* Control and nesting */
    {22, 2, TOP, ANY, NESTS, "generate([len($a)], $i => $R)"},
    {2, 1, 1, ANY, NESTS, "generate([len($a)], $i => $R)"},
    {3, 0, TOP, ANY, NESTS | KEEPS, "{ var $y = $a; if sum([$B]) % 2 == 0 { $y = $K }; $y }"},
    {2, 0, TOP, ANY, NESTS | KEEPS, "{ let $y = $a; if $s > $z { $K } else { $K } }"},
    {5, 0, TOP, EXACT, NESTS | KEEPS, "{ var $y = $a; for t in range($<$k|i64($s) & 3>) { $y = $K }; $y }"},
    {3, 0, TOP, EXACT, NESTS | KEEPS,
     "{ var ($y, left) = ($a, sum([$B]) & 3); while left > 0 { $y = $K; left -= 1 }; $y }"},
    {2, 0, TOP, EXACT, NESTS | KEEPS,
     "{ var $y = $a; for t in range(4) { if (sum([i64($y)]) + t) % 3 == 0 { $<break|continue> }; $y = $K }; "
     "$y }"},
    {2, 0, TOP, INTEGERS, KEEPS,
     "{ var (u, w) = ($a, $a ^ $b); for t in range($k) { (u, w) = (w, u + w * $T(t)) }; u }"},
    {2, 1, TOP, INTEGERS, KEEPS,
     "map(start => { var (p, q) = (start, $s); for t in range(i64(start) & 7) { (p, q) = ($l, p) }; p }, "
     "$a)"},
    {1, 2, TOP, INTEGERS, 0, "{ var u = $T(sum($b, axis=0)); for row in $a[:5] { u = u * 3 + row }; u }"},
    {1, 1, 1, INTEGERS, KEEPS,
     "{ var u = $a; for j in range(1, min(len(u), 6)) { u[j] += u[j - 1] * $z }; u }"},
    {1, 1, 1, ANY, VARIES, "{ var u = $a; for t in range($k) { u = concat((u[::2], u[1:4])) }; u }"},

    /* Choices for each element, between an array and what a rule makes of it */
    {3, 1, TOP, ANY, NESTS | KEEPS,
     "{ let $y = $a; zipWith((c, p, q) => if c { $<p } else { q|q } else { p> }, $m, $K, $y) }"},
    {2, 1, TOP, ANY, NESTS | KEEPS, "{ let $y = $a; where($m, $K, $y) }"},

    /* Failures that are not chosen */
    {2, 1, TOP, INTEGERS, KEEPS, "{ let j = $B % 9; where(j < 6, $T(range(6)[j]) + $a, $b) }"},
    {1, 1, TOP, ANY, 0, "{ let (j, cut) = ($B % 9, u => u[$:$S]); where(cut(j) < 6, cut(range(6)[j]), 0) }"},
    {1, 1, TOP, ANY, 0, "{ let j = $B % 9; where(transpose(j) != 0, transpose(100 // j), 0) }"},
    {1, 1, TOP, ANY, 0, "{ let j = $B % 50; all(j < 49, axis=$x) && sum(range(49)[j], axis=$x) % 2 == 0 }"},
    {1, 1, TOP, ANY, 0,
     "{ let j = $B % 50; where(all(j != 0, axis=-1, keepdims=true), $<cumsum|sort>(99 // j), j) }"},
    {2, 1, 1, EXACT, NONEMPTY | KEEPS,
     "{ var u = $a; for t in range($k) { u = scatter(u, $B % len(u), $b, where=(i64(u) + t) % 3 == 0) }; u "
     "}"},
    {2, 1, TOP, ANY, NESTS, "{ let $y = $a; where($m, searchsorted(sort(flatten(i64($K))), $B), 0) }"},

    /* Sequences */
    {4, 1, TOP, ANY, NESTS, "fromSeq(generateSeq(len($a), $i => $R))"},
    {2, 1, TOP, ANY, 0, "foldSeq($c, $z, toSeq($a$<|, axes=$X>))"},
    {2, 1, TOP, ANY, KEEPS, "fromSeq(scanSeq($c, $z, toSeq($a)))"},
    {1, 1, 1, ANY, 0, "foldSeq($f, $z, zipWithSeq((p, q) => $l, toSeq($a), toSeq($b)))"},
    {1, 1, 1, ANY, KEEPS, "fromSeq(scanSeq($f, $z, toSeq($a)))"},
    {1, 1, TOP, INTEGERS, KEEPS,
     "{ let total = foldSeq($c, $z, toSeq($b)); fromSeq(mapSeq(row => row - total, toSeq($a))) }"},
    {1, 1, TOP, INTEGERS, 0,
     "{ var u = $T(sum($b, axis=0)); for row in toSeq($a[:5]) { u = u * 3 + row }; u }"},

    /* Failures, in elements that the value depends on */
    {3, 1, TOP, ANY, FAILS, "$<sum|cumsum|sort|flatten>(range($<7|100>)[$B % $<8|101>])"},
    {2, 0, TOP, ANY, FAILS, "where($m, 100 // ($B % $<5|50> - 3), 1)"},
    {1, 1, TOP, ANY, FAILS, "histogram($B % 101, $<8|100>)"},
    {1, 1, TOP, ANY, FAILS, "permute((+), fill([100], 0i64), $B % 101, 1, where=$m)"},
    {1, 1, TOP, ANY, FAILS, "any(map(p => { assert(p % 50 != 7, \"out of bounds\"); p > 0 }, $B))"},
    {1, 1, TOP, ANY, FAILS, "{ var u = $B; for t in range($k) { u = range(101)[u % 100 + t] * 3 }; u }"},
    {1, 1, 1, ANY, FAILS, "map(j => if j % 3 == 0 { $a[j] } else { $z }, $B % 100)"},
};

const int rule_count = COUNT_OF(rules);
