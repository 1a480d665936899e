#include "model/read/stored_roles.h"

#include <fnmatch.h>
#include <string.h>

bool name_matches(const char *globs, const char *name)
{
    char glob[64];
    for (size_t length; *globs; globs += length + (globs[length] == '|')) {
        length = strcspn(globs, "|");
        memcpy(glob, globs, length);
        glob[length] = '\0';
        if (fnmatch(glob, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* The last word that is not a number. */
static struct module_name own_word(const char *generic)
{
    struct module_name word = {""};
    for (size_t length; *generic; generic += length + (generic[length] == '.')) {
        length = strcspn(generic, ".");
        if (strspn(generic, "0123456789") < length) {
            memcpy(word.text, generic, length);
            word.text[length] = '\0';
        }
    }
    return word;
}

static bool is_vision(const char *generic)
{
    return name_matches("*vision*|*visual*|*image_encoder*|*img_*|*modal_projector*|*mm_projector*|"
                        "*connector.*|mlp1.*|resampler.*|v.*|mm.*",
                        generic);
}

/* Towers for sound, and the layers that only draft further tokens. */
static bool is_bypassed(const char *generic)
{
    return name_matches("*audio_tower*|*embed_audio*|*audio_embed*|a.*|mtp.*|*.mtp.*|*.nextn.*",
                        generic);
}

enum matrix_use stored_matrix_use(const char *generic, bool has_bias)
{
    const struct module_name word = own_word(generic);
    if (has_bias ||
        !name_matches("*embed*|*embd*|emb|*_emb|emb_*|wte|wpe|w|shared|token_types|*attention_bias|"
                      "*_rel_b|*codebook*|*_token|*_tokens|query_feat*|queries_features",
                      word.text) ||
        name_matches("embed_out|*proj*|*mapping*|*transform*|*linear*|*embedder|patch_*",
                     word.text))
        return MATRIX_LINEAR;
    const bool is_other =
        name_matches("*pos*|wpe|*type*|*rel*|*per_layer*|*lang*|*query*|*codebook*", word.text) ||
        strstr(generic, ".N.") || is_vision(generic) || is_bypassed(generic);
    return is_other ? MATRIX_OTHER_EMBEDDING : MATRIX_TOKEN_EMBEDDING;
}

bool stored_head_gives_logits(const char *generic)
{
    return name_matches("lm_head|*.lm_head|embed_out|output|*.output_layer", generic);
}

enum layer_role stored_layer_role(const struct numbered_name *name, bool is_stack, bool *runs)
{
    const char *const generic = name->generic.text;
    *runs = !is_vision(generic) && !is_bypassed(generic);
    if (!*runs)
        return is_vision(generic) ? ROLE_VISION : ROLE_OTHER;
    if (is_stack || name->has_expert)
        return ROLE_EXPERT;
    if (name->has_block && !name_matches("*_head.N.*|*classifier.N.*|*predictor.*", generic))
        return name_matches("*.gate|*.gate.wg|*router*|*shared_expert_gate|*ffn_gate_inp*", generic)
                   ? ROLE_ROUTER
                   : ROLE_BLOCK;
    if (name_matches("*pooler*|cls", generic))
        return ROLE_POOLER;
    return stored_head_gives_logits(generic) ||
                   name_matches(
                       "*head*|*classifier*|score|fc|qa_outputs|cls.*|vocab_*|*predictions*",
                       generic)
               ? ROLE_HEAD
               : ROLE_OTHER;
}

bool stored_layer_is_down(const char *generic)
{
    return name_matches("*down*|w2|fc2|wo|*out*", own_word(generic).text);
}
