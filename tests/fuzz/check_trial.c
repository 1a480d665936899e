#include "fuzz/trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "features/check/remarks.h"
#include "features/check/token_ids.h"

#define WHOLE SOURCE_DIR "/tests/data/whole"
#define BASE WHOLE "/decoders/llama"
#define ADAPTER WHOLE "/decoders/plain"
#define MIXTURE WHOLE "/layouts/mixtral"

enum { VALUE_BYTES = 48000, TOKENS = 3, VOCABULARY = 48 };

static void hold_progress(void *context, double fraction)
{
    (void)context;
    HOLD(fraction >= 0 && fraction <= 1);
}

static void hold_result(const struct adapter_check *check)
{
    for (size_t i = 0; i < check->module_count; i++) {
        const struct check_row *const row = &check->modules[i];
        HOLD(row->flaws[FLAW_NOT_FINITE] || row->most_used <= row->most_rank);
        HOLD(row->verdict != MERGE_MERGED || isfinite(check_row_survival(row)));
    }
    for (enum checked_model i = 0; i < CHECKED_MODELS; i++)
        HOLD(!(check->scores[i].loss < 0) && !(check->scores[i].divergence < -1e-9));
    HOLD(check_answer(check).text[0]);
    for (enum check_topic topic = 0; topic < CHECK_TOPICS; topic++)
        HOLD(!strchr(check_say(check, topic).text, '\n'));
}

static bool try_check(struct check_request request)
{
    static struct adapter_check check;
    static const atomic_bool never;
    struct error error = {""};
    const bool is_checked = adapter_check_run(
        &request, (struct progress_hook){hold_progress, NULL, &never}, &check, &error);
    if (is_checked)
        hold_result(&check);
    else
        HOLD(error.message[0] && !strchr(error.message, '\n'));
    adapter_check_free(&check);
    return is_checked;
}

/* A folder under `root` that has a link to one of a sound folder's files. */
static struct path beside(const char *root, const char *sound, const char *name)
{
    const struct path folder = path_join(root, name);
    const struct path own = path_join(folder.text, basename(sound));
    mkdir(folder.text, 0700);
    mkdir(own.text, 0700);
    const struct path link = path_join(own.text, name);
    HOLD(access(link.text, R_OK) == 0 || symlink(path_join(sound, name).text, link.text) == 0);
    return own;
}

/* The values are small and finite in every type. */
static struct path save_weights(const char *folder, const char *name, const uint8_t *data,
                                size_t size)
{
    const uint64_t length = size;
    const bool is_bare = size > 0 && data[0] == '{';
    const struct path path =
        trial_save(folder, name, &length, is_bare ? sizeof length : 0, data, size);
    static uint8_t values[VALUE_BYTES];
    for (size_t i = values[0] ? VALUE_BYTES : 0; i < VALUE_BYTES; i++)
        values[i] = (uint8_t)(0x30 + i % 11 + (i % 3 ? 0 : 0x80));
    FILE *const file = fopen(path.text, "ae");
    HOLD(file && fwrite(values, 1, sizeof values, file) == sizeof values && fclose(file) == 0);
    return path;
}

static bool try_as_model(const char *path)
{
    const bool is_base = try_check(
        (struct check_request){{.model = path, .adapter = ADAPTER}, path, .tokens = TOKENS});
    return try_check((struct check_request){
               {.model = BASE, .adapter = ADAPTER}, path, .tokens = TOKENS}) ||
           is_base;
}

static bool try_as_adapter(const char *path)
{
    return try_check(
        (struct check_request){{.model = BASE, .adapter = path}, BASE ".gguf", .tokens = TOKENS});
}

static bool has_text(const uint8_t *data, size_t size, const char *text)
{
    return size > 0 && memmem(data, size, text, strlen(text));
}

bool trial_check_weights(const char *folder, const uint8_t *data, size_t size)
{
    const bool is_adapter = has_text(data, size, "lora_");
    const bool has_experts = has_text(data, size, "exp");
    const char *const sound_base = has_experts ? MIXTURE "/base" : BASE;
    const char *const sound_adapter = has_experts ? MIXTURE "/adapter" : ADAPTER;
    const struct path own = is_adapter ? beside(folder, sound_adapter, "adapter_config.json")
                                       : beside(folder, sound_base, "config.json");
    const struct path path = save_weights(
        own.text, is_adapter ? "adapter_model.safetensors" : "model.safetensors", data, size);
    if (!has_experts)
        return (is_adapter ? try_as_adapter : try_as_model)(path.text);
    return try_check((struct check_request){{.model = is_adapter ? sound_base : path.text,
                                             .adapter = is_adapter ? path.text : sound_adapter},
                                            .merged = MIXTURE "/merged"});
}

bool trial_check_config(const char *folder, const uint8_t *data, size_t size)
{
    const bool is_adapter = has_text(data, size, "lora_");
    const struct path own = is_adapter ? beside(folder, ADAPTER, "adapter_model.safetensors")
                                       : beside(folder, BASE, "model.safetensors");
    trial_save(own.text, is_adapter ? "adapter_config.json" : "config.json", "", 0, data, size);
    return (is_adapter ? try_as_adapter : try_as_model)(own.text);
}

bool trial_check_tokens(const char *folder, const uint8_t *data, size_t size)
{
    static struct token_text text;
    const struct path path = trial_save(folder, "ids.txt", "", 0, data, size);
    struct error error = {""};
    if (!token_ids_read(path.text, VOCABULARY, &text, &error)) {
        HOLD(strstr(error.message, "ids.txt") && !strchr(error.message, '\n'));
        return false;
    }
    HOLD(text.sequences == 1 && text.length >= 2 && text.length <= MAX_SCORED_TOKENS);
    for (size_t i = 0; i < text.length; i++)
        HOLD(text.tokens[i] < VOCABULARY);
    HOLD(text.length > TOKENS || try_check((struct check_request){
                                     {.model = BASE, .adapter = ADAPTER}, .token_ids = path.text}));
    return true;
}
