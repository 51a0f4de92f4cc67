/* The forms that a random statement may take, as text with holes. Each is about one array, its subject.
 *
 *   $a  the subject              $T  its element type          $U  any element type
 *   $b  an array like it         $B  an i64 one of its shape   $m  a bool one of its shape
 *   $w  one that broadcasts      $s  a number of type $T       $z  a literal of type $T
 *   $v  any vector, as i64       $o  a short vector of $T      $O  offsets that cover the first axis
 *   $x  an axis                  $n  its extent                $:  a ":, " for each axis before it
 *   $P  an order of the axes     $X  a list of axes            $j  a stencil's offsets
 *   $k  1 to 4                   $d  -2 to 2                   $?  true or false
 *   $S  a slice                  $r  a boundary                $<one|two>  either
 *   $f  an associative function  $c  one that also commutes    $V  any vector, as $T
 *   $J  as $B, and with the subject's very extents, for a value that takes its shape from it
 *   $e  an element-wise formula of the subject and others, of any type; $E: of type $T
 *   $l  a formula of type $T in the numbers p and q, of that type
 *   $R  a rule about row $i of the subject
 *   $K  a rule about the variable $y, which is like the subject, that keeps its type and shape
 *
 * $x, $i and $y stay the same throughout a rule. The other holes are drawn anew each time. */
#pragma once

#include "runtime/scalar.h"

enum RuleFlags {
    KEEPS = 1,    /* the value has the subject's type and shape */
    NONEMPTY = 2, /* the subject must have elements */
    VARIES = 4,   /* the value's shape depends on the data, so it has no place in a lambda */
    NESTS = 8,    /* it holds another rule */
    FAILS = 16,   /* for some data, with "bounds" or "zero" in the message; it can only come last */
    LOCAL = 32,   /* each element depends only on its near neighbours, so stencils fuse through it */
};

typedef struct Rule {
    int weight;
    int lowest_rank, highest_rank, types; /* of the subject */
    int flags;
    const char *text;
} Rule;

extern const Rule rules[];
extern const int rule_count;

/* A rule about an array of 32-bit or 64-bit integers, with extents at which the simulator's small GPU takes
 * it a certain way. */
typedef struct Aim {
    const char *sign; /* of that way, in the plan's explanation or its graph */
    int extents[3];
    const char *text;
} Aim;

extern const Aim aims[];
extern const int aim_count;
