# For build_test.py: its names mean other things in C and C++.
import "built_part.arr"

fn cast(class: i32[n], NULL: i32[ # */ /* ??/
    n]) = (class * NULL, sum(class), class * NULL)

fn open(new: c64, bool: f16, template: u8[2, m]) = (new * new, bool, template[1])

fn open_(int: i64[n], at: i64, step = 2) = doubled(int[at]) * step

fn untyped(x) = x
