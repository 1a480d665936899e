#include "features/load/server/discover.h"

#include <curl/curl.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/model.h"

/* What a server offers */

static void name_runtime(struct server *server, enum server_kind kind, const char *version)
{
    static const char *const names[] = {[SERVER_OTHER] = "an OpenAI-style server",
                                        [SERVER_LLAMA] = "llama-server",
                                        [SERVER_VLLM] = "vLLM",
                                        [SERVER_SGLANG] = "SGLang",
                                        [SERVER_OLLAMA] = "Ollama"};
    struct server_facts *const facts = &server->facts;
    char shown[32];
    http_copy_text(server->client, shown, sizeof shown, version);
    facts->kind = kind;
    text_format(facts->runtime, sizeof facts->runtime, "%s%s%s", names[kind], *shown ? " " : "",
                shown);
}

/* For a question that a server need not answer. */
static json_t *try_asking(const struct server *server, const char *path)
{
    return server_ask(server, path, NULL, &(struct fault){.kind = FAULT_NONE});
}

static void list_openai_models(const json_t *models, json_t *offers)
{
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *const model = json_array_get(models, i);
        json_array_append_new(offers, json_pack("{ss ss ss sI}", "name", server_string(model, "id"),
                                                "path", server_string(model, "root"), "parent",
                                                server_string(model, "parent"), "context",
                                                (json_int_t)server_count(model, "max_model_len")));
    }
}

/* A router has several models, each with a status. Without --served-model, one must be loaded. */
static const json_t *choose_llama_model(const struct server *server, const json_t *models,
                                        struct fault *fault)
{
    const json_t *const first = json_array_get(models, 0), *chosen = NULL;
    if (!json_object_get(first, "status"))
        return first ? first : json_null();
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *const model = json_array_get(models, i);
        if (*server->spec->model
                ? strcmp(server_string(model, "id"), server->spec->model) == 0
                : strcmp(server_string(json_object_get(model, "status"), "value"), "loaded") == 0) {
            chosen = model;
            count++;
        }
    }
    if (count != 1)
        (void)FAULT(fault, FAULT_LASTING,
                    "this llama-server routes to several models: load one, and name it with "
                    "--served-model");
    return count == 1 ? chosen : NULL;
}

/* As "first" for "/adapters/first.gguf". */
static json_t *stem_of(const char *path)
{
    const char *const slash = strrchr(path, '/'), *const file = slash ? slash + 1 : path;
    const char *const dot = strrchr(file, '.');
    return json_stringn(file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
}

static void list_llama_offers(struct server *server, const json_t *model, const json_t *props,
                              const json_t *adapters, json_t *offers)
{
    struct server_facts *const facts = &server->facts;
    const char *const name = *server_string(model, "id") ? server_string(model, "id") : "model",
                      *const marker = server_string(props, "media_marker");
    const json_t *const meta = json_object_get(model, "meta");
    name_runtime(server, SERVER_LLAMA, server_string(props, "build_info"));
    facts->slots = server_count(props, "total_slots");
    facts->parameters = server_count(meta, "n_params");
    facts->weight_bytes = server_count(meta, "size");
    facts->identity = text_hash(marker, strlen(marker)); /* which each process draws at random */
    json_array_append_new(
        offers,
        json_pack("{ss ss sI}", "name", name, "path", server_string(props, "model_path"), "context",
                  (json_int_t)server_count(json_object_get(props, "default_generation_settings"),
                                           "n_ctx")));
    for (size_t i = 0; i < json_array_size(adapters); i++) {
        const json_t *const adapter = json_array_get(adapters, i);
        const char *const path = server_string(adapter, "path");
        const double scale = json_number_value(json_object_get(adapter, "scale"));
        json_array_append_new(offers, json_pack("{so ss ss sI sf}", "name", stem_of(path), "path",
                                                path, "parent", name, "id",
                                                (json_int_t)server_count(adapter, "id"), "scale",
                                                scale == 0 ? 1 : scale));
    }
}

static bool ask_llama(struct server *server, const json_t *models, json_t *offers,
                      struct fault *fault)
{
    const json_t *const model = choose_llama_model(server, models, fault);
    if (!model)
        return false;
    /* Without autoload=false, a router would load the model to answer. */
    char query[3 * SERVED_NAME_SIZE + 32] = "", path[sizeof query + 32];
    char *const escaped = curl_easy_escape(NULL, server_string(model, "id"), 0);
    if (json_object_get(model, "status"))
        text_format(query, sizeof query, "?autoload=false&model=%s", escaped ? escaped : "");
    curl_free(escaped);
    text_format(path, sizeof path, "/lora-adapters%s", query);
    json_t *const adapters = server_ask(server, path, NULL, fault);
    if (!adapters)
        return false;
    text_format(path, sizeof path, "/props%s", query);
    json_t *const props = try_asking(server, path);
    list_llama_offers(server, model, props, adapters, offers);
    json_decref(props);
    json_decref(adapters);
    return true;
}

/* By the owner that it gives its models, or else by a path that only its kind answers. */
static enum server_kind kind_of(const struct server *server, const json_t *models)
{
    static const struct {
        enum server_kind kind;
        const char *owner, *path, *key; /* without a key, the reply is an array */
    } signs[] = {
        {SERVER_LLAMA, "llamacpp", "/lora-adapters", NULL},
        {SERVER_VLLM, "vllm", NULL, NULL},
        {SERVER_SGLANG, "sglang", "/get_model_info", "model_path"},
        {SERVER_OLLAMA, NULL, "/api/version", "version"},
    };
    const char *const owner = server_string(json_array_get(models, 0), "owned_by");
    enum server_kind kind = SERVER_OTHER;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].owner && strcmp(owner, signs[i].owner) == 0)
            return signs[i].kind;
    for (size_t i = 0; i < COUNT_OF(signs) && kind == SERVER_OTHER; i++) {
        json_t *const reply = signs[i].path ? try_asking(server, signs[i].path) : NULL;
        if (signs[i].key ? *server_string(reply, signs[i].key) != '\0' : json_is_array(reply))
            kind = signs[i].kind;
        json_decref(reply);
    }
    return kind;
}

static bool identify(struct server *server, const json_t *models, json_t *offers,
                     struct fault *fault)
{
    static const char *const paths[] = {[SERVER_VLLM] = "/version",
                                        [SERVER_SGLANG] = "/get_server_info",
                                        [SERVER_OLLAMA] = "/api/version"};
    const enum server_kind kind = kind_of(server, models);
    if (kind == SERVER_LLAMA)
        return ask_llama(server, models, offers, fault);
    json_t *const reply = paths[kind] ? try_asking(server, paths[kind]) : NULL;
    name_runtime(server, kind, server_string(reply, "version"));
    const bool is_listed = kind == SERVER_OLLAMA && ollama_list_models(server, offers, fault);
    const bool lacks_own_api = kind == SERVER_OLLAMA && !is_listed && fault->status == 404;
    if (lacks_own_api)
        server->facts.kind = SERVER_OTHER;
    if (server->facts.kind != SERVER_OLLAMA)
        list_openai_models(models, offers);
    /* SGLang's list has the model's name in place of its path. */
    if (kind == SERVER_SGLANG)
        json_object_set(json_array_get(offers, 0), "path", json_object_get(reply, "model_path"));
    json_decref(reply);
    return is_listed || server->facts.kind != SERVER_OLLAMA;
}

static bool gather_offers(struct server *server, json_t *offers, struct fault *fault)
{
    json_t *const reply = server_ask(server, "/v1/models", NULL, fault);
    if (!reply && !(fault->status == 404 && *server->spec->model && *server->spec->adapters))
        return false;
    const bool is_known = identify(server, json_object_get(reply, "data"), offers, fault);
    json_decref(reply);
    return is_known;
}

/* Choosing among the offers */

/* By its name, which Ollama ends in ":latest"; or by llama-server's path, file or number. */
static bool is_named(const json_t *offer, const char *wanted)
{
    const char *const name = server_string(offer, "name"), *const path =
                                                               server_string(offer, "path");
    const char *const slash = strrchr(path, '/');
    char number[24];
    text_format(number, sizeof number, "%zu", server_count(offer, "id"));
    if (ollama_name_matches(name, wanted))
        return true;
    return json_object_get(offer, "id") &&
           (strcmp(wanted, path) == 0 || strcmp(wanted, number) == 0 ||
            (slash && strcmp(wanted, slash + 1) == 0));
}

static const json_t *find_offer(const json_t *offers, const char *wanted)
{
    for (size_t i = 0; i < json_array_size(offers); i++)
        if (is_named(json_array_get(offers, i), wanted))
            return json_array_get(offers, i);
    return NULL;
}

static struct error list_names(const struct server *server, const json_t *offers, bool of_adapters)
{
    char names[512] = "";
    for (size_t i = 0; i < json_array_size(offers); i++)
        if (of_adapters == (*server_string(json_array_get(offers, i), "parent") != '\0'))
            text_append(names, sizeof names, "%s%s", *names ? ", " : "",
                        server_string(json_array_get(offers, i), "name"));
    return server_text(server, *names ? names : "none");
}

/* Only these list all that they have. */
static bool lists_all(const struct server *server)
{
    return server->facts.kind != SERVER_OTHER && server->facts.kind != SERVER_SGLANG;
}

/* The one parent of the adapters; or else the only model. Empty if there is a choice. */
static const char *plain_base(const struct server *server, const json_t *offers)
{
    char first[SERVED_NAME_SIZE];
    text_format(first, sizeof first, "%.*s", (int)strcspn(server->spec->adapters, ","),
                server->spec->adapters);
    const char *base = server_string(find_offer(offers, text_trim(first)), "parent");
    if (*base)
        return base;
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const char *const parent = server_string(json_array_get(offers, i), "parent");
        if (*parent && *base && strcmp(parent, base) != 0)
            return "";
        base = *parent ? parent : base;
    }
    return *base || json_array_size(offers) > 1 ? base
                                                : server_string(json_array_get(offers, 0), "name");
}

static bool choose_model(struct server *server, const json_t *offers, struct fault *fault)
{
    const bool is_given = *server->spec->model && server->facts.kind != SERVER_LLAMA;
    const char *const name = is_given ? server->spec->model : plain_base(server, offers);
    const json_t *const offer = *name ? find_offer(offers, name) : NULL;
    if (!*name)
        return FAULT(fault, FAULT_LASTING,
                     "%s does not say which model is the base, and which are its adapters: name "
                     "them with --served-model and --served-adapters (it lists: %s)",
                     server->facts.runtime, list_names(server, offers, false).message);
    if (!offer && lists_all(server))
        return FAULT(fault, FAULT_LASTING,
                     "%s has no base model '%s': give --served-model one of these: %s",
                     server->facts.runtime, server_text(server, name).message,
                     list_names(server, offers, false).message);
    text_copy(server->model, sizeof server->model, offer ? server_string(offer, "name") : name);
    text_copy(server->model_path.text, sizeof server->model_path.text,
              server_string(offer, "path"));
    http_copy_text(server->client, server->facts.model, sizeof server->facts.model, server->model);
    server->facts.context = server_count(offer, "context");
    return true;
}

/* `offer` may be NULL. */
static void add_adapter(struct server *server, const json_t *offers, const json_t *offer,
                        const char *name)
{
    struct server_facts *const facts = &server->facts;
    if (facts->adapter_count == MAX_ADAPTERS)
        return;
    struct served_adapter *const adapter = &server->adapters[facts->adapter_count++];
    text_copy(adapter->name, sizeof adapter->name, offer ? server_string(offer, "name") : name);
    adapter->id = (json_int_t)server_count(offer, "id");
    adapter->scale = json_number_value(json_object_get(offer, "scale"));
    const bool knows_parent = *server_string(offer, "parent") || *server_string(offer, "weights");
    facts->is_no_pair |=
        knows_parent && strcmp(server_string(offer, "parent"), server->model) != 0 &&
        /* vLLM's model may have several names. */
        (facts->kind == SERVER_OLLAMA ||
         strcmp(server_string(find_offer(offers, server_string(offer, "parent")), "path"),
                server->model_path.text) != 0);
    if (facts->adapter_count > 1)
        return;
    text_copy(server->adapter_path.text, sizeof server->adapter_path.text,
              server_string(offer, "path"));
    facts->has_other_settings =
        strcmp(server_string(offer, "settings"),
               server_string(find_offer(offers, server->model), "settings")) != 0;
}

static bool take_named_adapters(struct server *server, const json_t *offers, struct fault *fault)
{
    char list[SERVED_LIST_SIZE], *rest = list;
    text_copy(list, sizeof list, server->spec->adapters);
    for (char *item; (item = strsep(&rest, ","));) {
        const char *const name = text_trim(item);
        const json_t *const offer = find_offer(offers, name);
        if (!*name)
            continue;
        if (strcmp(name, server->model) == 0 ||
            (offer && strcmp(server_string(offer, "name"), server->model) == 0 &&
             !json_object_get(offer, "id")))
            return FAULT(fault, FAULT_LASTING,
                         "'%s' is the base model, not an adapter: to time the base against itself, "
                         "give --served-adapters " NO_SERVED_ADAPTER,
                         server->facts.model);
        if (!offer && lists_all(server))
            return FAULT(fault, FAULT_LASTING,
                         "%s has no adapter '%s': give --served-adapters some of these: %s",
                         server->facts.runtime, server_text(server, name).message,
                         list_names(server, offers, true).message);
        add_adapter(server, offers, offer, name);
    }
    return true;
}

static bool choose_adapters(struct server *server, const json_t *offers, struct fault *fault)
{
    static const char *const fixes[] = {
        [SERVER_OTHER] = "name one with --served-adapters",
        [SERVER_LLAMA] = "start it with --lora FILE.gguf",
        [SERVER_VLLM] = "start it with --enable-lora --lora-modules NAME=PATH",
        [SERVER_SGLANG] = "start it with --enable-lora --lora-paths NAME=PATH, and name that with "
                          "--served-adapters",
        [SERVER_OLLAMA] = "make one with `ollama create`, from a Modelfile with FROM that model "
                          "and ADAPTER, or name it with --served-adapters",
    };
    server->facts.is_against_itself = strcmp(server->spec->adapters, NO_SERVED_ADAPTER) == 0;
    if (server->facts.is_against_itself)
        return true;
    if (*server->spec->adapters && !take_named_adapters(server, offers, fault))
        return false;
    for (size_t i = 0; !*server->spec->adapters && i < json_array_size(offers); i++)
        if (strcmp(server_string(json_array_get(offers, i), "parent"), server->model) == 0)
            add_adapter(server, offers, json_array_get(offers, i), NULL);
    return server->facts.adapter_count > 0 ||
           FAULT(fault, FAULT_LASTING, "%s lists no adapter for %s: %s", server->facts.runtime,
                 server->facts.model, fixes[server->facts.kind]);
}

bool server_discover(struct server *server, struct fault *fault)
{
    struct server_facts *const facts = &server->facts;
    *facts = (struct server_facts){.kind = SERVER_OTHER};
    *fault = (struct fault){.kind = FAULT_LASTING};
    server->adapter_path.text[0] = '\0';
    if (!server->adapters)
        server->adapters = error_calloc(MAX_ADAPTERS * sizeof *server->adapters, &fault->error);
    json_t *const offers = json_array();
    const bool is_found = server->adapters && gather_offers(server, offers, fault) &&
                          choose_model(server, offers, fault) &&
                          choose_adapters(server, offers, fault);
    json_decref(offers);

    char all[1024];
    text_format(all, sizeof all, "%s %s %zu %zu %zu %.400s", facts->runtime, facts->model,
                facts->adapter_count, facts->slots, facts->context, server->adapter_path.text);
    facts->identity ^= text_hash(all, strlen(all));
    return is_found;
}
