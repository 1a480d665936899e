#include "model/module_name.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/gguf_names.h"

static bool is_number(const char *word, size_t length)
{
    return length > 0 && strspn(word, "0123456789") >= length;
}

struct module_name module_name_at(const char *generic, size_t block, size_t expert)
{
    struct module_name name = {""};
    while (*generic) {
        const size_t length = strcspn(generic, ".");
        const size_t with_dot = length + (generic[length] == '.');
        if (text_starts_with(generic, "N.") || text_starts_with(generic, "E."))
            text_append(name.text, sizeof name.text, "%zu.", *generic == 'N' ? block : expert);
        else if (text_starts_with(generic, "expert_E."))
            text_append(name.text, sizeof name.text, "expert_%zu.", expert);
        else
            text_append(name.text, sizeof name.text, "%.*s", (int)with_dot, generic);
        generic += with_dot;
    }
    return name;
}

static bool word_ends_with(const char *name, const char *end, const char *ending)
{
    const size_t length = strlen(ending);
    return (size_t)(end - name) >= length && memcmp(end - length, ending, length) == 0;
}

/* The block's number is the last that indexes a list of blocks, or else the first. */
struct numbered_name module_name_split(const char *name)
{
    const char *block = NULL, *expert = NULL;
    for (const char *word = name, *dot; (dot = strchr(word, '.')); word = dot + 1) {
        const char *const digits =
            word + (text_starts_with(word, "expert_") ? strlen("expert_") : 0);
        if (!is_number(digits, (size_t)(dot - digits)))
            continue;
        if (digits > word || word_ends_with(name, word, "experts."))
            expert = digits;
        else if (!block || (!expert && (word_ends_with(name, word, "blocks.") ||
                                        word_ends_with(name, word, "layers."))))
            block = digits;
    }
    struct numbered_name split = {.block = block ? strtoul(block, NULL, 10) : 0,
                                  .expert = expert ? strtoul(expert, NULL, 10) : 0,
                                  .has_block = block,
                                  .has_expert = expert};
    for (size_t length = 0; *name && length + 1 < sizeof split.generic.text; length++) {
        const bool is_replaced = name == block || name == expert;
        split.generic.text[length] = *(is_replaced ? (name == block ? "N" : "E") : name);
        name += is_replaced ? strcspn(name, ".") : 1;
    }
    return split;
}

const char *module_name_last_word(const char *name)
{
    const char *const dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

bool module_name_ends_with(const char *name, const char *ending)
{
    const size_t length = strlen(name), start = length - size_min(length, strlen(ending));
    return strcmp(name + start, ending) == 0 && (start == 0 || name[start - 1] == '.');
}

/* A number at the very end belongs to the layer's own name: to_out.0. */
struct module_name module_name_generic(const char *name)
{
    const char *const separator = strchr(name, '.') ? "." : "_";
    struct module_name generic = {""};
    bool follows_experts = false;
    while (*name) {
        const size_t length = strcspn(name, separator);
        const size_t with_separator = length + (name[length] != '\0');
        if (name[length] && is_number(name, length))
            text_append(generic.text, sizeof generic.text, "%c%s", follows_experts ? 'E' : 'N',
                        separator);
        else
            text_append(generic.text, sizeof generic.text, "%.*s", (int)with_separator, name);
        follows_experts = text_starts_with(name, "experts");
        name += with_separator;
    }
    return generic;
}

enum layer_role module_name_role(const char *name)
{
    static const struct {
        const char *glob;
        enum layer_role role;
    } patterns[] = {
        {"*vision_tower*", ROLE_VISION},   {"*vision_model*", ROLE_VISION},
        {"*visual[._]*", ROLE_VISION},     {"*[._]experts[._][0-9]*", ROLE_EXPERT},
        {"*_exps", ROLE_EXPERT},           {"*.switch_mlp.*", ROLE_EXPERT},
        {"*_moe[._]gate", ROLE_ROUTER},    {"*mlp[._]gate", ROLE_ROUTER},
        {"*ffn_gate_inp", ROLE_ROUTER},    {"*lm_head", ROLE_HEAD},
        {"*embed_out", ROLE_HEAD},         {"output", ROLE_HEAD},
        {"*classifier*", ROLE_HEAD},       {"score", ROLE_HEAD},
        {"*pooler[._]dense", ROLE_POOLER},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i].glob, name, 0) == 0)
            return patterns[i].role;
    return ROLE_BLOCK;
}

static size_t word_start(const char *text, size_t end)
{
    while (end > 0 && text[end - 1] != '.' && text[end - 1] != '_')
        end--;
    return end;
}

static bool match_word(const char *word, size_t length, const char *wanted, size_t wanted_length,
                       struct module_place *place)
{
    if (wanted_length != 1 || (*wanted != 'N' && *wanted != 'E'))
        return length == wanted_length && memcmp(word, wanted, length) == 0;
    *(*wanted == 'N' ? &place->block : &place->expert) = strtoul(word, NULL, 10);
    return is_number(word, length);
}

/*
 * Counts the final words that match. Gives 0 unless they reach back to the word before N, or cover
 * the whole of a generic name that has no N.
 */
static size_t count_last_words(const char *name, const char *generic, struct module_place *place)
{
    size_t words = 0, name_left = strlen(name) + 1, generic_left = strlen(generic) + 1;
    for (; name_left > 0 && generic_left > 0; words++) {
        const size_t word = word_start(name, name_left - 1),
                     wanted = word_start(generic, generic_left - 1);
        if (!match_word(name + word, name_left - 1 - word, generic + wanted,
                        generic_left - 1 - wanted, place))
            break;
        name_left = word;
        generic_left = wanted;
    }
    const char *const number = strstr(generic, ".N.");
    return generic_left <= (number ? word_start(generic, (size_t)(number - generic)) : 0) ? words
                                                                                          : 0;
}

struct module_name module_name_renamed(const char *name, const struct renaming *renaming)
{
    struct module_name renamed;
    const char *const part = strstr(name, renaming->from);
    if (part)
        text_format(renamed.text, sizeof renamed.text, "%.*s%s%s", (int)(part - name), name,
                    renaming->to, part + strlen(renaming->from));
    else
        text_copy(renamed.text, sizeof renamed.text, name);
    return renamed;
}

struct best_match {
    struct module_place place;
    size_t score;
};

static void try_match(const char *name, const char *generic, const struct model_layer *layer,
                      struct best_match *best)
{
    struct module_place place = {.layer = layer};
    const size_t words = generic[0] ? count_last_words(name, generic, &place) : 0;
    const size_t score = 2 * words + model_layer_is_in_block(layer, place.block);
    if (words > 0 && score > best->score)
        *best = (struct best_match){place, score};
}

/*
 * transformers renames some models' layers as it loads them, so an adapter has other names than the
 * weights. The first word stays, and llama.cpp's name is the same for both.
 */
static struct module_place find_renamed(const struct model *model, const char *name)
{
    const struct numbered_name split = module_name_split(name);
    const struct module_name shared = gguf_name_of(split.generic.text);
    struct module_place place = {.block = split.block};
    for (size_t i = 0; *shared.text && !split.has_expert && i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (layer->role != ROLE_BLOCK || strcmp(layer->gguf_module, shared.text) != 0 ||
            !model_layer_is_in_block(layer, split.block) ||
            strncmp(layer->module, name, strcspn(name, ".") + 1) != 0)
            continue;
        if (place.layer)
            return (struct module_place){0};
        place.layer = layer;
    }
    return place;
}

struct module_place module_name_find(const struct model *model, const char *name,
                                     enum naming naming)
{
    const struct architecture *const architecture = architecture_of(model);
    struct best_match best = {.score = 0};
    struct module_name converted;
    size_t expert = 0;
    if (model->names == NAMES_IN_GGUF && naming != NAMED_BY_GGUF) {
        const struct numbered_name split = module_name_split(name);
        converted = module_name_at(gguf_name_of(split.generic.text).text, split.block, 0);
        name = converted.text;
        expert = split.expert;
    }
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        try_match(name, naming == NAMED_BY_GGUF ? layer->gguf_module : layer->module, layer, &best);
        for (const struct renaming *other = naming == NAMED_BY_MLX ? architecture->mlx_names
                                                                   : architecture->v4_names;
             other && other->from; other++)
            if (strstr(layer->module, other->from))
                try_match(name, module_name_renamed(layer->module, other).text, layer, &best);
    }
    if (!best.place.layer && model->names == NAMES_IN_SAFETENSORS && naming != NAMED_BY_GGUF)
        return find_renamed(model, name);
    best.place.expert += expert;
    return best.place;
}
