#include "features/load/decoder_memory.h"

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "features/load/decoder_target.h"
#include "model/preset.h"

/* A stack, and a malloc arena of 64 MiB that takes twice that while it is being aligned. */
#define ADDRESS_SPACE_PER_THREAD (144 * MIB)

static const char address_limiter[] = "left under `ulimit -v`";

struct fixes {
    const struct load_spec *spec;
    size_t room;
    char text[256];
};

struct memory_room decoder_memory_room(const char *sysroot, const struct load_spec *spec)
{
    const struct memory_room room = memory_room(sysroot);
    size_t addresses = memory_address_room();
    addresses -= size_min(addresses, spec->threads * ADDRESS_SPACE_PER_THREAD);
    return addresses < room.bytes ? (struct memory_room){addresses, address_limiter} : room;
}

static void add_fix(struct fixes *fixes, const char *option, const char *value)
{
    text_append(fixes->text, sizeof fixes->text, "%s%s%s", fixes->text[0] ? ", or " : "", option,
                value);
}

static void try_narrower_types(struct fixes *fixes)
{
    struct load_spec other = *fixes->spec;
    static const enum dtype narrower[] = {DTYPE_BF16, DTYPE_Q8_0, DTYPE_Q4_0};
    for (size_t i = 0; i < COUNT_OF(narrower); i++) {
        decoder_spec_set_dtype(&other.decoder, narrower[i]);
        if (decoder_target_bytes(&other) <= fixes->room) {
            add_fix(fixes, "--dtype ", dtype_name(narrower[i]));
            return;
        }
    }
}

static void try_without_quality(struct fixes *fixes)
{
    struct load_spec other = *fixes->spec;
    other.with_quality = false;
    if (decoder_target_bytes(&other) <= fixes->room)
        add_fix(fixes, "no --quality", "");
}

static void set_adapters(struct load_spec *spec, size_t count)
{
    spec->decoder.adapters = count;
}

static void set_concurrency(struct load_spec *spec, size_t count)
{
    spec->traffic.concurrency = count;
    spec->batching.pool_pages = size_min(spec->batching.pool_pages,
                                         traffic_pages(&spec->traffic, spec->batching.page_tokens));
}

static void set_kv_tokens(struct load_spec *spec, size_t count)
{
    spec->batching.pool_pages = size_divide_up(count, spec->batching.page_tokens);
}

/* Halves the value until the load fits, which leaves slack in case free memory shrinks a little. */
static void try_fewer(struct fixes *fixes, const char *option,
                      void (*set)(struct load_spec *spec, size_t value), size_t value, size_t least)
{
    while (value > least) {
        struct load_spec other = *fixes->spec;
        value = size_max(value / 2, least);
        set(&other, value);
        if (decoder_target_bytes(&other) <= fixes->room) {
            char number[24];
            text_format(number, sizeof number, "%zu", value);
            add_fix(fixes, option, number);
            return;
        }
    }
}

/* SIZE_MAX for a model that the decoder does not take. */
static size_t bytes_with_preset(const struct load_spec *spec, size_t preset)
{
    struct load_spec other = *spec;
    struct model model;
    struct error error;
    preset_build(preset, &model);
    if (!decoder_spec_set_model(&other.decoder, &model, &error))
        return SIZE_MAX;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        decoder_spec_adapt(&other.decoder, projection,
                           decoder_spec_rank(&spec->decoder, projection), MAX_BLOCKS);
    return decoder_target_bytes(&other);
}

static void try_presets(struct fixes *fixes)
{
    const char *largest = NULL;
    for (size_t i = 0, most = 0; i < preset_count; i++) {
        const size_t bytes = bytes_with_preset(fixes->spec, i);
        if (bytes <= fixes->room && bytes > most) {
            most = bytes;
            largest = preset_name(i);
        }
    }
    if (largest)
        add_fix(fixes, "--model ", largest);
}

bool decoder_memory_check(const struct load_spec *spec, struct memory_room room,
                          struct error *error)
{
    const size_t bytes = decoder_target_bytes(spec);
    if (bytes <= room.bytes && bytes < SIZE_MAX)
        return true;
    struct fixes fixes = {spec, size_min(room.bytes, SIZE_MAX - 1), ""};
    try_narrower_types(&fixes);
    try_without_quality(&fixes);
    try_fewer(&fixes, "--adapters ", set_adapters, spec->decoder.adapters, 1);
    try_fewer(&fixes, "--concurrency ", set_concurrency, spec->traffic.concurrency, 1);
    try_fewer(&fixes, "--kv-tokens ", set_kv_tokens,
              spec->batching.pool_pages * spec->batching.page_tokens,
              traffic_context(&spec->traffic));
    try_presets(&fixes);
    const char *const last_resort = room.limiter == address_limiter
                                        ? "raise that limit, of which each thread takes 144 MiB"
                                        : "no one change makes it fit: try a smaller --model, "
                                          "--dtype and --concurrency together";
    return FAIL(error, "%s in %s needs %s of memory, %s of it for weights, but only %s is %s: %s%s",
                spec->model, dtype_names[spec->dtype], units_bytes((double)bytes).text,
                units_bytes((double)decoder_spec_weight_bytes(&spec->decoder)).text,
                units_bytes((double)room.bytes).text, room.limiter,
                fixes.text[0] ? "it would fit with " : last_resort, fixes.text);
}

bool decoder_memory_check_any(const struct load_plan *plan, const char *sysroot,
                              struct error *error)
{
    const size_t count = load_plan_count(plan);
    for (size_t i = 0; i < count; i++) {
        struct load_spec spec;
        struct error later;
        load_plan_spec(plan, i, &spec);
        if (decoder_memory_check(&spec, decoder_memory_room(sysroot, &spec),
                                 i == 0 ? error : &later))
            return true;
    }
    return false;
}
