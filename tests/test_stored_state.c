#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/save.h"
#include "features/fusion/store.h"
#include "features/tune/store.h"
#include "io/input_file.h"
#include "support/tree.h"

static struct topology topology = {.processor = "A CPU"};
static struct fusion_store fusions;
static struct tuning_store tuned;
static struct error warning;
static const struct fusion_record record = {{.of = {"add-mul", .threads = 1}}, 64, 0.5, NAN, 0};

static void note(void *context, const struct error *error)
{
    (void)context;
    warning = *error;
}

static void open_in(const struct tree *tree)
{
    setenv("XDG_STATE_HOME", tree->root.text, true);
    fusion_store_free(&fusions);
    tunings_free(&tuned.tunings);
    fusions = fusion_store_for(&topology, (struct listener){note, NULL});
    tuned = tuning_store_for(&topology, (struct listener){note, NULL});
    warning.message[0] = '\0';
}

static void put(const struct state_file *file, const char *text)
{
    assert_true(save_atomically(file->path.text, text, strlen(text), &warning));
}

static void put_sample(const struct state_file *file, const char *path)
{
    char *const text = input_file_read_text(path, 4096, &warning);
    require(text);
    put(file, text);
    free(text);
}

TREE_TEST(version_1_opens_whole_and_survives_a_rewrite)
{
    open_in(tree);
    assert_contains(fusions.file.path.text, "/loraprof/fusion-");
    put_sample(&fusions.file, SOURCE_DIR "/tests/data/fusion_format_1.json");
    put_sample(&tuned.file, SOURCE_DIR "/tests/data/tuning_format_1.json");
    fusion_store_add(&fusions, &record);
    tuning_store_put(&tuned, &(struct tuning){"relu-add",
                                              8,
                                              8,
                                              0,
                                              1,
                                              1,
                                              .settings.cpu = loraprof_default_settings(0),
                                              .gain = NAN,
                                              2,
                                              1,
                                              {"tile_rows=1", "tile_rows=2"}});
    fusion_store_read(&fusions);
    tuning_store_read(&tuned);
    assert_string_equal(warning.message, "");
    require(fusions.history.count == 3 && tuned.tunings.count == 2);
    const struct fusion_record *const layer = &fusions.history.records[1];
    assert_true(isnan(fusions.history.records[0].predicted));
    assert_true(fusion_key_equals(
        &layer->key,
        &(struct fusion_key){{"layer", DTYPE_Q8_0, CACHE_COLD, 2, LORAPROF_ISA_SCALAR, .rank = 16},
                             -1}));
    assert_true(layer->size == 8192 && layer->benefit == -0.01 && layer->predicted == 0.02 &&
                layer->half_width == 0.03);
    const struct tuning *const tuning = tuned.tunings.list;
    assert_true(tuning->is_kept && tuning->gain == 0.125 && tuning->in == 64 && !tuning[1].is_kept);
    assert_true(tuning->settings.cpu.row_block == 24 && tuning->settings.cpu.tile_columns == 16 &&
                tuning->settings.cpu.prefetch_bytes == 512);
    assert_string_equal(tuning->rejected[0], "prefetch=off");
    assert_true(tuning->vetoed_count == 0 && tuning[1].vetoed_count == 1);
}

static json_t *load(const struct state_file *file)
{
    json_t *const root = json_load_file(file->path.text, 0, NULL);
    require(root);
    return root;
}

static size_t count_saved(void)
{
    json_t *const root = load(&fusions.file);
    const size_t count = json_array_size(json_object_get(root, "records"));
    json_decref(root);
    return count;
}

/* The file holds the sample's keys and records as they were, and then one more record. */
static void assert_only_grew(const struct state_file *file, const char *sample)
{
    json_t *const now = load(file), *const before = json_load_file(sample, 0, NULL);
    json_t *const records = json_object_get(now, "records");
    assert_int_equal(json_array_remove(records, json_array_size(records) - 1), 0);
    assert_true(json_equal(now, before));
    json_decref(now);
    json_decref(before);
}

TREE_TEST(a_later_builds_fusion_records_are_skipped_and_kept)
{
    static const char sample[] = SOURCE_DIR "/tests/data/fusion_later_build.json";
    open_in(tree);
    put_sample(&fusions.file, sample);
    fusion_store_read(&fusions);
    require(fusions.history.count == 1);
    assert_near(fusions.history.records[0].benefit, 0.24, 0);
    fusion_store_add(&fusions, &record);
    assert_only_grew(&fusions.file, sample);
    assert_string_equal(warning.message, "");
}

TREE_TEST(a_later_builds_tunings_are_skipped_and_kept)
{
    static const char sample[] = SOURCE_DIR "/tests/data/tuning_later_build.json";
    open_in(tree);
    put_sample(&tuned.file, sample);
    tuning_store_read(&tuned);
    require(tuned.tunings.count == 1);
    struct tuning tuning = tuned.tunings.list[0];
    assert_int_equal(tuning.settings.cpu.row_block, 24);

    /* The sample has this case too, with an instruction set that this build lacks. */
    tuning.batch = 2;
    tuning_store_put(&tuned, &tuning);
    assert_only_grew(&tuned.file, sample);

    tuning.batch = 1;
    tuning.settings.cpu.row_block = 48;
    tuning_store_put(&tuned, &tuning);
    json_t *const root = load(&tuned.file);
    int row_block = 0, later_knob = 0, later_key = 0;
    assert_int_equal(json_unpack(root, "{s:[{s:i, s:{s:i, s:i}}]}", "records", "later_key",
                                 &later_key, "settings", "row_block", &row_block, "later_knob",
                                 &later_knob),
                     0);
    assert_true(row_block == 48 && later_knob == 3 && later_key == 7);
    json_decref(root);
    tuning_store_read(&tuned);
    assert_int_equal(tuned.tunings.count, 2);
    assert_string_equal(warning.message, "");
}

TREE_TEST(the_file_drops_only_the_oldest_records_of_a_full_key)
{
    open_in(tree);
    put_sample(&fusions.file, SOURCE_DIR "/tests/data/fusion_later_build.json");
    const size_t others = count_saved();
    struct fusion_record numbered = record;
    for (size_t i = 1; i <= FUSION_RECORDS_KEPT + 2; i++) {
        numbered.size = (double)i;
        require(fusion_history_append(&fusions.unsaved, &numbered, &warning));
    }
    fusion_store_read(&fusions);
    assert_int_equal(count_saved(), others + FUSION_RECORDS_KEPT);
    assert_near(fusions.history.records[1].size, 3, 0);
}

TREE_TEST(each_adapter_type_has_a_tuning_of_its_own)
{
    open_in(tree);
    struct tuning tuning = {"layer", 8, 8, 4, 1, 1, .settings.cpu = loraprof_default_settings(0)};
    tuning_store_put(&tuned, &tuning);
    tuning.adapter_dtype = ADAPTER_BF16;
    tuning_store_put(&tuned, &tuning);
    tuning_store_read(&tuned);
    require(tuned.tunings.count == 2);
    assert_int_equal(tuned.tunings.list[1].adapter_dtype, ADAPTER_BF16);
}

TREE_TEST(another_machine_has_files_of_its_own)
{
    open_in(tree);
    fusion_store_add(&fusions, &record);
    topology.level_bytes[2] = 1;
    open_in(tree);
    topology.level_bytes[2] = 0;
    fusion_store_read(&fusions);
    assert_int_equal(fusions.history.count, 0);
}

TREE_TEST(a_damaged_file_is_set_aside_and_a_later_one_left_alone)
{
    static const char endless[] = "{\"version\": 1, \"records\": [{\"workload\": \"layer\", "
                                  "\"dtype\": \"f32\", \"cache\": \"warm\", "
                                  "\"threads\": 1, \"in\": 1, \"out\": 1, \"batch\": 1, "
                                  "\"settings\": {\"isa\": \"scalar\", \"row_block\": 0}}]}";
    static const char *const damaged[] = {
        "", "{\"version\": 1, \"reco", "[]", "{\"version\": 1, \"records\": [7]}", endless, NULL};
    for (const char *const *text = damaged; *text; text++) {
        open_in(tree);
        put(&tuned.file, *text);
        tuning_store_read(&tuned);
        assert_contains(warning.message, "was set aside");
        assert_true(tuned.tunings.count == 0 && access(tuned.file.path.text, F_OK) != 0);
    }
    put(&fusions.file, "{\"version\": 2}");
    fusion_store_add(&fusions, &record);
    assert_contains(warning.message, "a later loraprof");
    assert_false(fusion_store_clear(&fusions, &warning));
    char *const text = input_file_read_text(fusions.file.path.text, 4096, &warning);
    assert_string_equal(text, "{\"version\": 2}");
    free(text);
}

TREE_TEST(a_file_that_is_damaged_between_saves_is_warned_of)
{
    open_in(tree);
    put(&fusions.file, "{");
    fusion_store_add(&fusions, &record);
    assert_contains(warning.message, "was set aside");
    fusion_store_read(&fusions);
    assert_int_equal(fusions.history.count, 1);
}

static size_t allocations_left;

static void *allocate_while_allowed(size_t bytes)
{
    if (allocations_left == 0) {
        errno = ENOMEM;
        return NULL;
    }
    allocations_left--;
    return malloc(bytes);
}

TREE_TEST(a_sound_file_survives_a_lack_of_memory_or_descriptors)
{
    open_in(tree);
    put_sample(&fusions.file, SOURCE_DIR "/tests/data/fusion_format_1.json");
    json_set_alloc_funcs(allocate_while_allowed, free);
    for (size_t allowed = 0; fusions.history.count == 0; allowed++) {
        allocations_left = allowed;
        fusion_store_read(&fusions);
        require(!save_is_absent(fusions.file.path.text));
    }
    json_set_alloc_funcs(malloc, free);
    assert_contains(warning.message, "so it is left alone");

    struct rlimit usual;
    require(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    fusion_store_read(&fusions);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_contains(warning.message, strerror(EMFILE));
    fusion_store_read(&fusions);
    assert_int_equal(fusions.history.count, 2);
}

static int64_t ticking_now(void *ns)
{
    return ++*(int64_t *)ns;
}

static void leap(void *ns, int64_t wait_ns)
{
    *(int64_t *)ns += 1000 * wait_ns;
}

TREE_TEST(records_wait_only_while_they_outrun_the_saves)
{
    int64_t ns = 0;
    open_in(tree);
    fusions.file.clock = &(struct clock){ticking_now, &ns, leap};
    for (int i = 0; i < 3; i++)
        fusion_store_add(&fusions, &record);
    assert_int_equal(count_saved(), 1);
    ns += NS_PER_S;
    fusion_store_add(&fusions, &record);
    assert_int_equal(count_saved(), 4);

    const int lock = save_lock(fusions.file.path.text, &system_clock, &warning);
    ns += NS_PER_S;
    fusion_store_add(&fusions, &record);
    assert_contains(warning.message, "another loraprof");
    save_unlock(lock);
    fusion_store_flush(&fusions);
    assert_int_equal(count_saved(), 5);
}

TREE_TEST(two_copies_that_write_at_once_lose_nothing)
{
    enum { EACH = 15 };
    open_in(tree);
    const pid_t child = fork();
    for (int i = 0; i < EACH; i++) {
        fusion_store_add(&fusions, &record);
        fusion_store_flush(&fusions);
        tuning_store_put(&tuned,
                         &(struct tuning){"relu-add", 8, 8, 0, (size_t)i + 1, child == 0 ? 1 : 2,
                                          .settings.cpu = loraprof_default_settings(0)});
    }
    if (child == 0)
        _exit(0);
    require(waitpid(child, NULL, 0) == child);
    fusion_store_read(&fusions);
    tuning_store_read(&tuned);
    assert_int_equal(fusions.history.count, 2 * EACH);
    assert_int_equal(tuned.tunings.count, 2 * EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(version_1_opens_whole_and_survives_a_rewrite),
        tree_test(a_later_builds_fusion_records_are_skipped_and_kept),
        tree_test(a_later_builds_tunings_are_skipped_and_kept),
        tree_test(the_file_drops_only_the_oldest_records_of_a_full_key),
        tree_test(each_adapter_type_has_a_tuning_of_its_own),
        tree_test(another_machine_has_files_of_its_own),
        tree_test(a_damaged_file_is_set_aside_and_a_later_one_left_alone),
        tree_test(a_file_that_is_damaged_between_saves_is_warned_of),
        tree_test(a_sound_file_survives_a_lack_of_memory_or_descriptors),
        tree_test(records_wait_only_while_they_outrun_the_saves),
        tree_test(two_copies_that_write_at_once_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
