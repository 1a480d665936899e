/* Prompts for a server, whose tokenizer is not known. */
#ifndef FEATURES_LOAD_SERVER_PROMPTS_H
#define FEATURES_LOAD_SERVER_PROMPTS_H

#include "base/random.h"

/*
 * Words that are one token in the usual vocabularies. They come in a random order, so that no
 * prompt cache can help; but long prompts of one length have the same words, and so as many tokens.
 * For free(); NULL without memory.
 */
char *prompts_make(size_t count, struct random *random);

/* Real sentences, whose continuation an adapter is likely to change. */
enum { PROMPT_SENTENCES = 3 };
extern const char *const prompt_sentences[PROMPT_SENTENCES];

#endif
