#include "features/load/server/prompts.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

const char *const prompt_sentences[PROMPT_SENTENCES] = {
    "Question: What can you help me with today?\nAnswer:",
    "The old map showed a road that nobody in the village",
    "Here is a short note on how to plan a week of work:",
};

enum { LONGEST_WORD = 7 };

static const char words[][LONGEST_WORD] = {
    "the",   "of",   "and",  "to",    "in",    "is",   "that", "for",  "it",    "with",  "as",
    "was",   "on",   "be",   "at",    "by",    "this", "had",  "not",  "are",   "but",   "from",
    "or",    "have", "an",   "they",  "which", "one",  "you",  "were", "all",   "we",    "when",
    "there", "can",  "more", "if",    "out",   "so",   "what", "up",   "about", "into",  "than",
    "them",  "time", "some", "could", "these", "two",  "may",  "then", "do",    "first", "any",
    "now",   "such", "like", "our",   "over",  "man",  "even", "most", "after",
};

char *prompts_make(size_t count, struct random *random)
{
    unsigned char *const order = malloc(size_max(count, 1));
    char *const prompt = order ? malloc(count * LONGEST_WORD + 1) : NULL;
    /* A few words have too few orders. */
    const size_t first = count < COUNT_OF(words) ? random_below(random, COUNT_OF(words)) : 0;
    for (size_t i = 0; prompt && i < count; i++) {
        const size_t place = random_below(random, i + 1);
        order[i] = (unsigned char)((first + i) % COUNT_OF(words));
        const unsigned char displaced = order[place];
        order[place] = order[i];
        order[i] = displaced;
    }
    if (prompt)
        *prompt = '\0';
    char *end = prompt;
    for (size_t i = 0; prompt && i < count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? " " : ""), words[order[i]]);
    free(order);
    return prompt;
}
