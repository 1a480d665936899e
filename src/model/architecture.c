#include "model/architecture.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

#define EACH_FAMILY(X) X(llama) X(gpt2) X(neox) X(bert) X(t5)

#define DECLARE(name) extern const struct architecture name##_family[];
#define ADDRESS(name) name##_family,

EACH_FAMILY(DECLARE)

static const struct architecture *const families[] = {EACH_FAMILY(ADDRESS)};

const struct architecture *architecture_find(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct architecture *known = families[i]; known->type; known++)
            if (strcmp(type, known->type) == 0)
                return known;
    return NULL;
}

void architecture_list(char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct architecture *known = families[i]; known->type; known++)
            text_append(text, size, "%s%s", *text ? ", " : "", known->type);
}

const char *architecture_base_prefix(const struct architecture *architecture,
                                     enum model_class class)
{
    if (class == CLASS_BARE || class == CLASS_ENCODER)
        return "";
    return architecture->other_classes & 1U << class ? architecture->other_base_prefix
                                                     : architecture->base_prefix;
}

void architecture_build(const struct architecture *architecture, struct model *model)
{
    text_copy(model->type, sizeof model->type, architecture->type);
    model->is_llama_decoder = architecture->traits & LLAMA_DECODER;
    if (model->class == CLASS_UNSTATED)
        model->class = architecture->traits & HEADLESS ? CLASS_BARE : CLASS_LANGUAGE;
    layout_build(architecture->layout, architecture_base_prefix(architecture, model->class),
                 architecture->traits & QKV_BIASED, model);
}
