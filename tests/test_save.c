#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/save.h"
#include "io/input_file.h"
#include "support/tree.h"

static void assert_holds(const char *path, const char *expected)
{
    char *const text = input_file_read_text(path, 1000, &(struct error){""});
    require(text);
    assert_string_equal(text, expected);
    free(text);
}

TREE_TEST(a_save_makes_folders_and_writes_through_a_link)
{
    const struct path real = path_join(tree->root.text, "dotfiles/real");
    const struct path link = path_join(tree->root.text, "link");
    struct stat status;
    assert_true(save_atomically(real.text, "one", 3, &tree->error));
    require(symlink("dotfiles/real", link.text) == 0 && chmod(real.text, 0640) == 0);
    assert_true(save_atomically(link.text, "two", 3, &tree->error));
    assert_holds(real.text, "two");
    require(lstat(link.text, &status) == 0 && S_ISLNK(status.st_mode));
    require(stat(real.text, &status) == 0 && (status.st_mode & 0777) == 0640);
}

TREE_TEST(a_save_that_fails_keeps_the_old_file)
{
    const struct path path = path_join(tree->root.text, "state");
    struct rlimit limit;
    assert_true(save_atomically(path.text, "old", 3, &tree->error));
    require(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    const bool is_saved = save_atomically(path.text, "too long", 8, &tree->error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(is_saved);
    assert_contains(tree->error.message, "raise `ulimit -f`");
    assert_holds(path.text, "old");
}

static void keep_warning(void *error, const struct error *warning)
{
    *(struct error *)error = *warning;
}

TREE_TEST(damaged_files_never_replace_each_other)
{
    const struct path path = path_join(tree->root.text, "state");
    for (const char *text = "ab"; *text; text++) {
        assert_true(save_atomically(path.text, text, 1, &tree->error));
        for (int copy = 0; copy < 2; copy++)
            assert_true(save_set_aside(path.text, "cut short",
                                       (struct listener){keep_warning, &tree->error},
                                       &(struct error){""}));
    }
    assert_contains(tree->error.message, "(cut short) was set aside");
    assert_holds(path_join(tree->root.text, "state.damaged-1").text, "a");
    assert_holds(path_join(tree->root.text, "state.damaged-2").text, "b");
}

/* A copy of the descriptor stands for a forked child's. */
TREE_TEST(a_lock_ends_though_a_child_has_it)
{
    const int lock =
        save_lock(path_join(tree->root.text, "state").text, &system_clock, &tree->error);
    require(lock >= 0);
    const int inherited = dup(lock), other = open(tree->root.text, O_RDONLY | O_CLOEXEC);
    require(inherited >= 0 && other >= 0);
    assert_int_not_equal(flock(other, LOCK_EX | LOCK_NB), 0);
    save_unlock(lock);
    assert_int_equal(flock(other, LOCK_EX | LOCK_NB), 0);
    close(inherited);
    close(other);
}

static int64_t hurried_now(void *ns)
{
    return *(int64_t *)ns += NS_PER_S;
}

TREE_TEST(waiting_for_a_lock_times_out)
{
    const struct path path = path_join(tree->root.text, "state");
    const struct clock hurried = {hurried_now, .context = &(int64_t){0}};
    const int lock = save_lock(path.text, &hurried, &tree->error);
    require(lock >= 0);
    assert_int_equal(save_lock(path.text, &hurried, &tree->error), -1);
    assert_contains(tree->error.message, "another loraprof");
    save_unlock(lock);
}

TEST(a_relative_xdg_folder_is_ignored)
{
    struct path path;
    struct error error;
    setenv("XDG_STATE_HOME", "relative", true);
    setenv("HOME", "/home/someone", true);
    assert_true(save_path(HOME_STATE, "x", &path, &error));
    assert_string_equal(path.text, "/home/someone/.local/state/loraprof/x");
    unsetenv("HOME");
    assert_false(save_path(HOME_STATE, "x", &path, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_save_makes_folders_and_writes_through_a_link),
        tree_test(a_save_that_fails_keeps_the_old_file),
        tree_test(damaged_files_never_replace_each_other),
        tree_test(a_lock_ends_though_a_child_has_it),
        tree_test(waiting_for_a_lock_times_out),
        cmocka_unit_test(a_relative_xdg_folder_is_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
