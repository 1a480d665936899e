#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/save.h"
#include "features/learned/learned.h"
#include "io/input_file.h"
#include "support/tree.h"

static struct topology topology = {.processor = "A CPU"};
static struct learned learned;
static struct error warning;
static const struct fusion_record record = {{"add-mul", .threads = 1}, 64, 0.5, NAN, 0};

static void note(void *context, const struct error *error)
{
    (void)context;
    warning = *error;
}

static void open_in(const struct tree *tree)
{
    setenv("XDG_STATE_HOME", tree->root.text, true);
    learned_free(&learned);
    learned = (struct learned){.warn = note};
    warning.message[0] = '\0';
    learned_open(&learned, &topology);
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
    assert_contains(learned.history_file.path.text, "/loraprof/fusion-");
    put_sample(&learned.history_file, SOURCE_DIR "/tests/data/fusion_format_1.json");
    put_sample(&learned.tunings_file, SOURCE_DIR "/tests/data/tuning_format_1.json");
    learned_store_record(&learned, &record);
    learned_store_tuning(&learned, &(struct tuning){"relu-add",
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
    learned_read_history(&learned);
    learned_read_tunings(&learned);
    assert_string_equal(warning.message, "");
    require(learned.history.count == 3 && learned.tunings.count == 2);
    const struct fusion_record *const layer = &learned.history.records[1];
    assert_true(isnan(learned.history.records[0].predicted));
    assert_true(operation_equals(&layer->operation,
                                 &(struct operation){"layer", DTYPE_Q8_0, CACHE_COLD, 2,
                                                     LORAPROF_ISA_SCALAR, 16, .aspect = -1}));
    assert_true(layer->size == 8192 && layer->benefit == -0.01 && layer->predicted == 0.02 &&
                layer->doubt == 0.03);
    const struct tuning *const tuning = learned.tunings.list;
    assert_true(tuning->is_kept && tuning->gain == 0.125 && tuning->in == 64 && !tuning[1].is_kept);
    assert_true(tuning->settings.cpu.row_block == 24 && tuning->settings.cpu.tile_columns == 16 &&
                tuning->settings.cpu.prefetch_bytes == 512);
    assert_string_equal(tuning->rejected[0], "prefetch=off");
    assert_true(tuning->vetoed_count == 0 && tuning[1].vetoed_count == 1);
}

TREE_TEST(another_machine_has_files_of_its_own)
{
    open_in(tree);
    learned_store_record(&learned, &record);
    topology.level_bytes[2] = 1;
    open_in(tree);
    topology.level_bytes[2] = 0;
    learned_read_history(&learned);
    assert_int_equal(learned.history.count, 0);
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
        put(&learned.tunings_file, *text);
        learned_read_tunings(&learned);
        assert_contains(warning.message, "was set aside");
        assert_true(learned.tunings.count == 0 &&
                    access(learned.tunings_file.path.text, F_OK) != 0);
    }
    put(&learned.history_file, "{\"version\": 2}");
    learned_store_record(&learned, &record);
    assert_contains(warning.message, "a later loraprof");
    assert_false(learned_clear_history(&learned, &warning));
    char *const text = input_file_read_text(learned.history_file.path.text, 4096, &warning);
    assert_string_equal(text, "{\"version\": 2}");
    free(text);
}

TREE_TEST(a_file_that_is_damaged_between_saves_is_warned_of)
{
    open_in(tree);
    put(&learned.history_file, "{");
    learned_store_record(&learned, &record);
    assert_contains(warning.message, "was set aside");
    learned_read_history(&learned);
    assert_int_equal(learned.history.count, 1);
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
    put_sample(&learned.history_file, SOURCE_DIR "/tests/data/fusion_format_1.json");
    json_set_alloc_funcs(allocate_while_allowed, free);
    for (size_t allowed = 0; learned.history.count == 0; allowed++) {
        allocations_left = allowed;
        learned_read_history(&learned);
        require(!save_is_absent(learned.history_file.path.text));
    }
    json_set_alloc_funcs(malloc, free);
    assert_contains(warning.message, "so it is left alone");

    struct rlimit usual;
    require(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    learned_read_history(&learned);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_contains(warning.message, strerror(EMFILE));
    learned_read_history(&learned);
    assert_int_equal(learned.history.count, 2);
}

static int64_t ticking_now(void *ns)
{
    return ++*(int64_t *)ns;
}

static void leap(void *ns, int64_t wait_ns)
{
    *(int64_t *)ns += 1000 * wait_ns;
}

static size_t count_saved(void)
{
    struct fusion_history saved = {0};
    assert_true(state_file_read(&learned.history_file, &saved, &warning));
    const size_t count = saved.count;
    fusion_history_free(&saved);
    return count;
}

TREE_TEST(records_wait_only_while_they_outrun_the_saves)
{
    int64_t ns = 0;
    open_in(tree);
    learned.history_file.clock = &(struct clock){ticking_now, &ns, leap};
    for (int i = 0; i < 3; i++)
        learned_store_record(&learned, &record);
    assert_int_equal(count_saved(), 1);
    ns += NS_PER_S;
    learned_store_record(&learned, &record);
    assert_int_equal(count_saved(), 4);

    const int lock = save_lock(learned.history_file.path.text, &system_clock, &warning);
    ns += NS_PER_S;
    learned_store_record(&learned, &record);
    assert_contains(warning.message, "another loraprof");
    save_unlock(lock);
    learned_save_history(&learned);
    assert_int_equal(count_saved(), 5);
}

TREE_TEST(two_copies_that_write_at_once_lose_nothing)
{
    enum { EACH = 15 };
    open_in(tree);
    const pid_t child = fork();
    for (int i = 0; i < EACH; i++) {
        learned_store_record(&learned, &record);
        learned_save_history(&learned);
        learned_store_tuning(
            &learned, &(struct tuning){"relu-add", 8, 8, 0, (size_t)i + 1, child == 0 ? 1 : 2,
                                       .settings.cpu = loraprof_default_settings(0)});
    }
    if (child == 0)
        _exit(0);
    require(waitpid(child, NULL, 0) == child);
    learned_read_history(&learned);
    learned_read_tunings(&learned);
    assert_int_equal(learned.history.count, 2 * EACH);
    assert_int_equal(learned.tunings.count, 2 * EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(version_1_opens_whole_and_survives_a_rewrite),
        tree_test(another_machine_has_files_of_its_own),
        tree_test(a_damaged_file_is_set_aside_and_a_later_one_left_alone),
        tree_test(a_file_that_is_damaged_between_saves_is_warned_of),
        tree_test(a_sound_file_survives_a_lack_of_memory_or_descriptors),
        tree_test(records_wait_only_while_they_outrun_the_saves),
        tree_test(two_copies_that_write_at_once_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
