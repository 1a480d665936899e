#include "model/read/name_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/text.h"

enum {
    MAX_PATTERNS = 4096,
    MAX_PATTERN_BYTES = 4096,
    STEPS_PER_MATCH = 200000,
    STEPS_IN_ALL = 50000000,
    MATCH_HEAP_KIB = 16384,
};

struct patterns {
    pcre2_match_context *context;
    pcre2_match_data *match;
    long steps;
    size_t count;
    struct pattern {
        pcre2_code *code;
        const char *text;
        double value;
        enum pattern_scope scope;
        bool is_plain; /* it has no metacharacters, so strstr() can rule out a match */
    } items[MAX_PATTERNS];
};

static bool fail_for_memory(struct error *error)
{
    error_out_of_memory(error);
    return false;
}

bool name_set_add_name(struct name_set *set, const char *name, size_t length, struct error *error)
{
    if (!set->names)
        set->names = json_object();
    return json_object_setn_new_nocheck(set->names, name, length, json_false()) == 0 ||
           fail_for_memory(error);
}

/* PCRE2's own limit starts again with each match, and a model has thousands of modules. */
static int count_step(pcre2_callout_block *block, void *data)
{
    struct patterns *const patterns = data;
    (void)block;
    return ++patterns->steps > STEPS_IN_ALL ? PCRE2_ERROR_CALLOUT : 0;
}

static bool start_patterns(struct name_set *set, struct error *error)
{
    struct patterns *const patterns = set->patterns = error_calloc(sizeof *patterns, error);
    if (!patterns)
        return false;
    patterns->context = pcre2_match_context_create(NULL);
    patterns->match = pcre2_match_data_create(1, NULL);
    if (!patterns->context || !patterns->match)
        return fail_for_memory(error);
    pcre2_set_match_limit(patterns->context, STEPS_PER_MATCH);
    pcre2_set_heap_limit(patterns->context, MATCH_HEAP_KIB);
    pcre2_set_callout(patterns->context, count_step, patterns);
    return true;
}

bool name_set_add_pattern(struct name_set *set, const char *text, enum pattern_scope scope,
                          double value, struct error *error)
{
    /* With PCRE2's start optimisations off, every attempt counts at least one step. */
    const uint32_t options = PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_AUTO_CALLOUT |
                             PCRE2_NO_START_OPTIMIZE | PCRE2_NEVER_UTF;
    if (!set->patterns && !start_patterns(set, error))
        return false;
    if (set->patterns->count == MAX_PATTERNS || strlen(text) > MAX_PATTERN_BYTES)
        return FAIL(error, "the pattern '%.60s' is over the limit of %d patterns of %d bytes", text,
                    MAX_PATTERNS, MAX_PATTERN_BYTES);
    static const char *const around[][2] = {
        [WHOLE_NAME] = {"", ""},
        [NAME_ENDING] = {"(.*\\.)?(", ")"},
        [NAME_PART] = {"(.*\\.)?(", ")(\\..*)?"},
        [BEFORE_NUMBER] = {"(|.*?\\.)(", ")\\.\\K\\d+\\..*"},
    };
    char whole[MAX_PATTERN_BYTES + 32];
    text_format(whole, sizeof whole, "%s%s%s", around[scope][0], text, around[scope][1]);
    int cause_code;
    size_t offset;
    pcre2_code *const code = pcre2_compile((PCRE2_SPTR)whole, PCRE2_ZERO_TERMINATED, options,
                                           &cause_code, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(cause_code, cause, sizeof cause);
        return FAIL(error, "the pattern '%.60s' is not a valid regular expression: %s", text,
                    (const char *)cause);
    }
    set->patterns->items[set->patterns->count++] =
        (struct pattern){code, text, value, scope, !strpbrk(text, ".\\^$*+?()[]{}|")};
    return true;
}

bool name_set_lists(struct name_set *set, const char *name)
{
    void *const entry = json_object_iter_at(set->names, name);
    if (entry)
        json_object_iter_set_new(set->names, entry, json_true());
    return entry;
}

static bool find_name(struct name_set *set, const char *module)
{
    bool found = false;
    for (const char *end = module; end;) {
        found |= name_set_lists(set, end);
        const char *const dot = strchr(end, '.');
        end = dot ? dot + 1 : NULL;
    }
    return found;
}

double name_set_find(struct name_set *set, const char *module, struct error *fault)
{
    struct patterns *const patterns = set->patterns;
    if (find_name(set, module))
        return 1;
    for (size_t i = 0; patterns && i < patterns->count && !*fault->message; i++) {
        const struct pattern *const pattern = &patterns->items[i];
        if (pattern->is_plain && !strstr(module, pattern->text))
            continue;
        const int outcome = pcre2_match(pattern->code, (PCRE2_SPTR)module, strlen(module), 0, 0,
                                        patterns->match, patterns->context);
        if (outcome >= 0 && pattern->scope == BEFORE_NUMBER)
            return (double)strtoul(module + *pcre2_get_ovector_pointer(patterns->match), NULL, 10);
        if (outcome >= 0)
            return pattern->value;
        if (outcome != PCRE2_ERROR_NOMATCH)
            error_format(
                fault,
                "the pattern '%.60s' backtracks past the limit on steps at %.80s: simplify "
                "it, or list the names",
                pattern->text, module);
    }
    return (double)NAN;
}

bool name_set_is_empty(const struct name_set *set)
{
    return !set->names && !set->patterns;
}

size_t name_set_unmatched(const struct name_set *set, char *text, size_t size)
{
    size_t count = 0;
    text[0] = '\0';
    for (void *at = json_object_iter(set->names); at; at = json_object_iter_next(set->names, at))
        if (json_is_false(json_object_iter_value(at)))
            text_append(text, size, "%s%s", count++ ? ", " : "", json_object_iter_key(at));
    return count;
}

void name_set_free(struct name_set *set)
{
    struct patterns *const patterns = set->patterns;
    if (patterns) {
        for (size_t i = 0; i < patterns->count; i++)
            pcre2_code_free(patterns->items[i].code);
        pcre2_match_data_free(patterns->match);
        pcre2_match_context_free(patterns->context);
    }
    free(patterns);
    json_decref(set->names);
    *set = (struct name_set){0};
}
