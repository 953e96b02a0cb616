/* Finds the name that is nearest to one that does not exist. */
#include "frontend/eval/interpreter.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

static int fold(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Levenshtein's distance, whatever the case of the letters. */
static int distance(const char *a, const char *b) {
    int length = (int)strlen(b);
    int row[LONGEST_NAME + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (fold(a[i]) != fold(b[j - 1]));
            int skipped = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
    }
    return row[length];
}

void suggest_name(const char *candidate, void *data) {
    Suggestion *suggestion = data;
    const char *wanted = suggestion->wanted;
    if (strlen(candidate) > LONGEST_NAME || strlen(wanted) > LONGEST_NAME ||
        (candidate[0] == '_' && wanted[0] != '_') || strcmp(candidate, wanted) == 0)
        return;
    int apart = distance(wanted, candidate);
    if (!suggestion->best || apart < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = apart;
    }
}

const char *suggestion_text(Eval *eval, const Suggestion *suggestion) {
    if (!suggestion->best || 3 * suggestion->distance > 2 * (int)strlen(suggestion->wanted))
        return "";
    return arena_printf(eval->arena, "; the nearest name is '%s'", suggestion->best);
}
