#include <sys/resource.h>
#include <unistd.h>

#include "base/sizes.h"
#include "machine/memory.h"
#include "machine/sysfs.h"
#include "support/tree.h"

#define V2 "sys/fs/cgroup/"
#define V1 "sys/fs/cgroup/memory/"

/* The mock limits are tiny, so that the real machine's are never the tighter. */
static void assert_room(const struct tree *tree, size_t bytes, const char *limiter)
{
    const struct memory_room room = memory_room(tree->root.text);
    assert_int_equal(room.bytes, bytes);
    assert_contains(room.limiter, limiter);
}

TREE_TEST(available_memory_counts_not_free_memory)
{
    tree_write(tree, "proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:   2048 kB");
    assert_room(tree, 2 * MIB, "free");
}

TREE_TEST(the_tightest_ancestor_decides_and_file_cache_is_free)
{
    tree_write(tree, "proc/self/cgroup", "0::/user/a:b/job");
    tree_write(tree, V2 "user/a:b/job/memory.max", "max");
    tree_write(tree, V2 "user/a:b/memory.max", "5000");
    tree_write(tree, V2 "user/a:b/memory.current", "1000");
    assert_room(tree, 4000, "cgroup");
    tree_write(tree, V2 "user/memory.max", "9000");
    tree_write(tree, V2 "user/memory.current", "8000");
    assert_room(tree, 1000, "cgroup");
    tree_write(tree, V2 "user/memory.stat",
               "file 999\nshmem 299\ninactive_file 500\nactive_file 200");
    assert_room(tree, 1700, "cgroup");
    tree_write(tree, V2 "user/memory.current", "12000");
    assert_room(tree, 0, "cgroup");
}

TREE_TEST(version_1_works_inside_a_container)
{
    tree_write(tree, "proc/self/cgroup", "5:cpu:/other\n4:blkio,memory:/docker/abc/job\n0::/");
    tree_write(tree, V1 "other/memory.limit_in_bytes", "1");
    tree_write(tree, V1 "memory.limit_in_bytes", "9223372036854771712");
    tree_write(tree, V1 "memory.usage_in_bytes", "3000");
    tree_write(tree, V1 "memory.stat",
               "inactive_file 1\nhierarchical_memory_limit 8000\ntotal_inactive_file 600");
    assert_room(tree, 5600, "cgroup");
    tree_write(tree, V1 "job/memory.limit_in_bytes", "2000");
    assert_room(tree, 2000, "cgroup");
}

TREE_TEST(a_sysroot_cannot_raise_the_real_limit)
{
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    assert_in_range(memory_room(tree->root.text).bytes, 1, installed);
    tree_write(tree, "proc/meminfo", "MemAvailable: 999999999999999 kB");
    assert_in_range(memory_room(tree->root.text).bytes, 1, installed);
}

TEST(the_address_space_limit_counts_less_what_is_mapped)
{
    char text[128];
    require(sysfs_text("", "proc/self/statm", text, sizeof text));
    const size_t mapped = strtoul(text, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){mapped + 16 * MIB, before.rlim_max}), 0);
    const size_t room = memory_address_room();
    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_in_range(room, 15 * MIB, 16 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(available_memory_counts_not_free_memory),
        tree_test(the_tightest_ancestor_decides_and_file_cache_is_free),
        tree_test(version_1_works_inside_a_container),
        tree_test(a_sysroot_cannot_raise_the_real_limit),
        cmocka_unit_test(the_address_space_limit_counts_less_what_is_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
