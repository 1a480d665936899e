/* Ollama has a model for each adapter, and only their Modelfiles show which belong together. */
#include <string.h>

#include "base/text.h"
#include "features/load/server/discover.h"

enum { MOST_MODELS = 256 };

/* What follows the keyword, on the first line that starts with it; or "". */
static json_t *modelfile_value(const char *modelfile, const char *keyword)
{
    for (const char *line = modelfile; *line; line += strspn(line, "\n")) {
        const size_t length = strcspn(line, "\n");
        if (text_starts_with(line, keyword))
            return json_stringn(line + strlen(keyword), length - strlen(keyword));
        line += length;
    }
    return json_string("");
}

/* Ollama lists a model's parameters in any order, so this is a sum over their lines. */
static json_t *digest_of(const char *parameters)
{
    uint32_t sum = 0;
    for (const char *line = parameters; *line; line += strspn(line, "\n")) {
        sum += text_hash(line, strcspn(line, "\n"));
        line += strcspn(line, "\n");
    }
    return json_sprintf("%x", sum);
}

static json_t *describe(const char *name, const json_t *shown)
{
    const char *const modelfile = server_string(shown, "modelfile");
    return json_pack("{ss so so so ss}", "name", name, "weights",
                     modelfile_value(modelfile, "FROM "), "adapter",
                     modelfile_value(modelfile, "ADAPTER "), "settings",
                     digest_of(server_string(shown, "parameters")), "made_from",
                     server_string(json_object_get(shown, "details"), "parent_model"));
}

static bool have_same(const json_t *one, const json_t *other, const char *key)
{
    return strcmp(server_string(one, key), server_string(other, key)) == 0;
}

bool ollama_name_matches(const char *name, const char *wanted)
{
    return text_starts_with(name, wanted) &&
           (!name[strlen(wanted)] || strcmp(name + strlen(wanted), ":latest") == 0);
}

/* Of the models with its weights and no adapter: the user's choice, or else the most like it. */
static const char *base_of(const struct server *server, const json_t *adapted, const json_t *offers)
{
    const char *base = "", *const wanted = server->spec->model;
    int best = -1;
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const json_t *const other = json_array_get(offers, i);
        const char *const name = server_string(other, "name");
        const bool is_wanted = *wanted && ollama_name_matches(name, wanted);
        const int score = 4 * is_wanted + 2 * have_same(adapted, other, "settings") +
                          (strcmp(name, server_string(adapted, "made_from")) == 0);
        if (!*server_string(other, "adapter") && have_same(adapted, other, "weights") &&
            score > best) {
            best = score;
            base = name;
        }
    }
    return base;
}

static bool link_adapters(const struct server *server, json_t *offers, struct fault *fault)
{
    const json_t *orphan = NULL;
    bool has_pair = false;
    for (size_t i = 0; i < json_array_size(offers); i++) {
        json_t *const offer = json_array_get(offers, i);
        const bool is_adapted = *server_string(offer, "adapter");
        const char *const base = is_adapted ? base_of(server, offer, offers) : "";
        json_object_set(offer, "path", json_object_get(offer, is_adapted ? "adapter" : "weights"));
        json_object_set_new(offer, "parent", json_string(base));
        orphan = is_adapted && !*base ? offer : orphan;
        has_pair |= *base != '\0';
    }
    return has_pair || !orphan || *server->spec->model ||
           FAULT(fault, FAULT_LASTING,
                 "Ollama has no model that is %s without its adapter: make one with `ollama "
                 "create`, from its Modelfile less the ADAPTER line",
                 server_text(server, server_string(orphan, "name")).message);
}

bool ollama_list_models(struct server *server, json_t *offers, struct fault *fault)
{
    json_t *const reply = server_ask(server, "/api/tags", NULL, fault);
    const json_t *const models = json_object_get(reply, "models");
    bool is_listed = reply && (json_array_size(models) <= MOST_MODELS ||
                               FAULT(fault, FAULT_LASTING,
                                     "Ollama has over %d models to look through: start another, "
                                     "with OLLAMA_MODELS set to a folder of fewer",
                                     MOST_MODELS));
    for (size_t i = 0; is_listed && i < json_array_size(models); i++) {
        const char *const name = server_string(json_array_get(models, i), "name");
        json_t *const shown =
            server_ask(server, "/api/show", json_pack("{ss}", "model", name), fault);
        /* One broken model does not matter, unless it is chosen. */
        is_listed = shown || fault->status >= 400;
        json_array_append_new(offers, describe(name, shown));
        json_decref(shown);
    }
    json_decref(reply);
    return is_listed && link_adapters(server, offers, fault);
}
