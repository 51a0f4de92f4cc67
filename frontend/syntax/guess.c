/* Measures how far apart two words are, in slips of the fingers. */
#include "frontend/syntax/guess.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST = 40 };

static int least(int a, int b) { return a < b ? a : b; }
static int folded(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* A slip adds, drops or changes a letter, or swaps two. Case is free. */
static int slips(const char *a, int m, const char *b, int n) {
    int d[LONGEST + 1][LONGEST + 1];
    for (int i = 0; i <= m; i++) d[i][0] = i;
    for (int j = 0; j <= n; j++) d[0][j] = j;
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++) {
            int changed = folded(a[i - 1]) != folded(b[j - 1]);
            d[i][j] = least(d[i - 1][j - 1] + changed, least(d[i - 1][j], d[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

void guess_offer(Guess *guess, const char *candidate) {
    size_t size = strlen(guess->word), other = strlen(candidate);
    if (size > LONGEST || other > LONGEST || strcmp(guess->word, candidate) == 0) return;
    int distance = slips(guess->word, (int)size, candidate, (int)other);
    int letters = (int)(size - strspn(guess->word, "-"));
    if (distance > letters / 3 || (guess->best && distance >= guess->distance)) return;
    guess->best = candidate, guess->distance = distance;
    snprintf(guess->advice, sizeof guess->advice, "; did you mean '%s'?", candidate);
}
