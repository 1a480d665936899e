#include "features/load/server/expected.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/load/decoder_memory.h"
#include "features/load/decoder_target.h"
#include "features/load/load.h"
#include "features/load/load_plan.h"
#include "features/load/remarks.h"
#include "model/read/model_source.h"

enum { POLL_MS = 50, PROMPT_TOKENS = 8, OUTPUT_TOKENS = 48, PAGE_TOKENS = 16, MOST_AT_ONCE = 64 };

/* The most that a GGUF file holds beside its tensors. */
#define HEADER_BYTES (64.0 * MIB)

struct files {
    struct model model; /* it may have no layers */
    struct adapter adapter;
};

/* A path from a server elsewhere would name some other file here, or none. */
static const char *local_path(const struct load_spec *spec, const struct server *server,
                              const struct path *path)
{
    /* A relative path is ours too only if it leads to a model of the size that the server gives. */
    struct stat model;
    const double bytes = (double)server->facts.weight_bytes;
    const bool shares_folder =
        *server->model_path.text == '/' || bytes == 0 ||
        (stat(server->model_path.text, &model) == 0 && (double)model.st_size >= bytes &&
         (double)model.st_size <= bytes + HEADER_BYTES);
    return spec->server.url.is_loopback && (*path->text == '/' || shares_folder) &&
                   access(path->text, R_OK) == 0
               ? path->text
               : NULL;
}

/* Call adapter_free() after a success. */
static bool read_files(const struct load_spec *spec, const struct server *server,
                       struct files *files, struct error *error)
{
    const struct model_names *const names = &spec->names;
    struct model_words words = {*names->model.text ? names->model.text
                                                   : local_path(spec, server, &server->model_path),
                                names->adapter.text, names->targets.text, .rank = names->rank};
    if (!*words.adapter && !*words.targets)
        words.adapter = local_path(spec, server, &server->adapter_path);
    if (!words.adapter)
        return FAIL(error, "the adapter's file is not at hand");
    if (model_source_load(&words, &files->model, &files->adapter, error))
        return true;
    /* llama-server also gives the model's size, which will do. */
    words.model = NULL;
    return !*names->model.text && server->facts.parameters > 0 &&
           model_source_load(&words, &files->model, &files->adapter, &(struct error){""});
}

/* Of the modules that run for one token. */
static double adapter_bytes_per_token(const struct adapter *adapter)
{
    double bytes = 0;
    for (const struct adapter_module *module = adapter->modules;
         module < adapter->modules + adapter->module_count; module++)
        bytes += (double)module->bytes * module->per_token / (double)module->count;
    return bytes;
}

static double model_bytes(const struct load_spec *spec, const struct server_facts *facts,
                          const struct model *model, struct expected_cost *expected)
{
    if (spec->names.has_dtype && model->layer_count > 0)
        return layer_types_bytes_per_token(spec->dtype, model);
    if (model_bytes_per_token(model) > 0)
        return model_bytes_per_token(model);
    if (facts->weight_bytes > 0 && facts->parameters > 0)
        return (double)facts->weight_bytes *
               (model->layer_count > 0 ? model_weights_per_token(model) / (double)facts->parameters
                                       : 1);
    expected->assumes_16_bits = true;
    return layer_types_bytes_per_token(DTYPE_BF16, model);
}

static void describe_adapter(const struct adapter *adapter, struct expected_cost *expected)
{
    expected->cannot_merge = adapter->cannot_merge;
    text_copy(expected->type_name, sizeof expected->type_name, adapter_type_name(adapter));
    for (size_t i = 0; i < adapter->module_count; i++) {
        expected->rank = size_max(expected->rank, adapter->modules[i].rank);
        expected->ranks_differ |= adapter->modules[i].rank != adapter->modules[0].rank;
    }
}

struct expected_cost expected_shares(const struct load_spec *spec, const struct server *server)
{
    struct expected_cost expected = UNKNOWN_EXPECTED_COST;
    struct files files;
    struct error cause;
    if (server->facts.is_against_itself)
        return expected;
    if (!read_files(spec, server, &files, &cause)) {
        expected.lack = server_text(server, cause.message);
        return expected;
    }
    describe_adapter(&files.adapter, &expected);
    if (files.model.layer_count > 0)
        expected.arithmetic = adapter_arithmetic_share(&files.adapter, &files.model);
    else if (server->facts.parameters > 0)
        expected.arithmetic =
            (double)adapter_totals(&files.adapter).parameters / (double)server->facts.parameters;
    if (isnan(expected.arithmetic))
        error_format(&expected.lack, "the model's file is not at hand");
    else
        expected.bytes = adapter_bytes_per_token(&files.adapter) /
                         model_bytes(spec, &server->facts, &files.model, &expected);
    adapter_free(&files.adapter);
    return expected;
}

/* Our decoder */

/* No server says for certain where it computes. */
static bool may_use_gpu(const struct load_host *host)
{
    static const char *const devices[] = {"/dev/nvidia0", "/dev/kfd", "/dev/dxg"};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        struct path path;
        text_format(path.text, sizeof path.text, "%s%s", host->sysroot, devices[i]);
        if (access(path.text, F_OK) == 0)
            return true;
    }
    return false;
}

static bool is_run(const struct model_layer *layer, const void *context)
{
    (void)context;
    return layer->per_token > 0;
}

/* Without the weights, the usual download that is nearest in size to what the server reports. */
static size_t choice_like(const struct load_spec *spec, const struct server_facts *facts,
                          const struct model *model)
{
    static const size_t usual[] = {DTYPE_F32,  DTYPE_Q8_0, DTYPE_Q6_K,
                                   MIX_Q5_K_M, MIX_Q4_K_M, DTYPE_Q4_0};
    size_t nearest = spec->names.has_dtype ? spec->dtype : DTYPE_BF16;
    if (spec->names.has_dtype || facts->parameters == 0)
        return nearest;
    const double bytes = model_bytes(spec, facts, model, &(struct expected_cost){.bytes = 0});
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (fabs(log(layer_types_bytes_per_token(usual[i], model) / bytes)) <
            fabs(log(layer_types_bytes_per_token(nearest, model) / bytes)))
            nearest = usual[i];
    return nearest;
}

static bool check_stored_types(const struct model *model, uint64_t *commonest, struct error *error)
{
    struct layer_type type = {DTYPE_F32, NULL};
    for (size_t i = 0; i < model->layer_count; i++) {
        const char *const foreign =
            layer_type_in(TYPES_AS_STORED, model, &model->layers[i], 0).foreign;
        if (foreign && is_run(&model->layers[i], NULL))
            return FAIL(error, "it has no kernel for %s", foreign);
    }
    layer_types_commonest(TYPES_AS_STORED, model, is_run, NULL, &type);
    *commonest = type.dtype;
    return true;
}

/* A short load with as many requests at once, and as many adapters. */
static bool plan_decoder(const struct load_spec *spec, const struct server *server,
                         const struct files *files, struct load_spec *own, struct error *error)
{
    uint64_t concurrency = size_min(spec->traffic.concurrency, MOST_AT_ONCE), page = PAGE_TOKENS,
             threads = spec->threads;
    uint64_t dtype = choice_like(spec, &server->facts, &files->model), adapters = spec->adapters[0];
    uint64_t adapter_dtype = adapter_own_dtype(&files->adapter);
    const bool has_stored_types = !spec->names.has_dtype && model_type_name(&files->model);
    const struct load_choices choices = {{&concurrency, 1},
                                         {&page, 1},
                                         {concurrency, PROMPT_TOKENS, OUTPUT_TOKENS},
                                         .fixed_lengths = true,
                                         .chunk_tokens = concurrency * PROMPT_TOKENS};
    const struct plan cases = {.axes = {[AXIS_DTYPE] = {&dtype, 1},
                                        [AXIS_ADAPTER_DTYPE] = {&adapter_dtype, 1},
                                        [AXIS_THREADS] = {&threads, 1},
                                        [AXIS_ADAPTERS] = {&adapters, 1}},
                               .selection.isa = spec->isa,
                               .seed = spec->traffic.seed,
                               .has_stored_types = has_stored_types};
    const struct load_plan plan = {&choices, &cases, &files->model, .adapter = &files->adapter};
    if (files->model.layer_count == 0)
        return FAIL(error, "it needs --model");
    if ((has_stored_types && !check_stored_types(&files->model, &dtype, error)) ||
        !load_plan_check(&plan, error))
        return false;
    load_plan_spec(&plan, 0, own);
    return true;
}

/* Free memory includes the cache that holds the server's own weights, which must stay there. */
static bool leaves_room(const struct load_spec *own, const struct load_host *host,
                        struct error *error)
{
    return decoder_target_bytes(own) <= decoder_memory_room(host->sysroot, own).bytes / 3 ||
           FAIL(error, "it would take too much memory from the server");
}

static void run_decoder(struct load_result *result, const struct load_spec *own,
                        const struct load_host *host, struct progress_hook hook)
{
    struct expected_cost *const expected = &result->expected;
    struct load_result *const latest = error_calloc(sizeof *latest, &expected->decoder_lack);
    struct load *const load = latest ? load_start(own, *host, latest) : NULL;
    result->phase = LOAD_COMPARING;
    result->left_ns = NAN;
    while (load && latest->phase != LOAD_ENDED &&
           progress_hook_call(hook, latest->phase == LOAD_SERVING ? latest->fraction : 0)) {
        poll(&(struct pollfd){load_descriptor(load), POLLIN, 0}, 1, POLL_MS);
        load_read(load, latest);
    }
    load_close(load);
    if (latest && latest->stop == LOAD_DONE) {
        expected->decoder_overhead = latest->rows[0].overheads[MEASURE_DECODING];
        text_copy(expected->decoder_types, sizeof expected->decoder_types, load_types(own).text);
    } else if (latest) {
        expected->decoder_lack = latest->error;
    }
    free(latest);
}

void expected_run_decoder(struct load_result *result, const struct server *server,
                          const struct load_host *host)
{
    const struct load_spec *const spec = &result->spec;
    struct error cause = {""};
    struct files files;
    struct load_spec own;
    if (!spec->compares_with_decoder || !spec->server.url.is_loopback ||
        isnan(result->expected.bytes) || may_use_gpu(host) ||
        !read_files(spec, server, &files, &cause))
        return;
    const bool can_run =
        plan_decoder(spec, server, &files, &own, &cause) && leaves_room(&own, host, &cause);
    adapter_free(&files.adapter);
    if (can_run)
        run_decoder(result, &own, host, server->hook);
    else
        result->expected.decoder_lack = server_text(server, cause.message);
}
