/* "Did you mean": the known word that is nearest to an unknown one. */
#pragma once

/* Start one as `{word}`, and offer it each word that would have been right. Of equals, the first wins. */
typedef struct Guess {
    const char *word, *best;
    int distance;
    char advice[96]; /* "; did you mean 'best'?", or "" if nothing is near */
} Guess;

void guess_offer(Guess *guess, const char *candidate);
