/* The size and used rank of updates whose singular values are known by construction. */
#include "base/random.h"
#include "base/sizes.h"
#include "features/check/spectrum.h"
#include "support/check.h"

enum { IN = 270, OUT = 263 };

/* Value `at` of an orthonormal basis's vector `index`. */
static double cosine(size_t index, size_t at, size_t length)
{
    return sqrt(2 / (double)length) *
           cos(M_PI * (double)(index + 1) * ((double)at + 0.5) / (double)length);
}

/* B A has the singular values decay^k, for each k below `real_rank`. */
static struct module_update make_update(size_t rank, size_t real_rank, double decay)
{
    struct module_update update;
    struct error error;
    require(module_update_allocate(&update, IN, OUT, rank, &error));
    for (size_t k = 0; k < real_rank; k++) {
        for (size_t i = 0; i < IN; i++)
            update.a[k * IN + i] = (float)cosine(k, i, IN);
        for (size_t i = 0; i < OUT; i++)
            update.b[i * rank + k] = (float)(pow(decay, (double)k) * cosine(k, i, OUT));
    }
    return update;
}

/* Adds a multiple of one row of A to another, and changes B so that B A stays. */
static void shear(const struct module_update *update, size_t from, size_t to, float factor)
{
    for (size_t i = 0; i < IN; i++)
        update->a[to * IN + i] += factor * update->a[from * IN + i];
    for (size_t i = 0; i < OUT; i++)
        update->b[i * update->rank + from] -= factor * update->b[i * update->rank + to];
}

static void scale(const struct module_update *update, float of_a, float of_b)
{
    for (size_t i = 0; i < update->rank * IN; i++)
        update->a[i] *= of_a;
    for (size_t i = 0; i < update->rank * OUT; i++)
        update->b[i] *= of_b;
}

/* Frees the update. */
static struct spectrum measure(struct module_update *update)
{
    void *const scratch =
        aligned_alloc(CACHE_LINE, size_round_up(module_update_scratch_bytes() + 1, CACHE_LINE));
    const struct loraprof_context context = module_update_context(scratch);
    struct spectrum spectrum;
    struct error error;
    require(spectrum_measure(update, &context, &spectrum, &error));
    module_update_free(update);
    free(scratch);
    return spectrum;
}

static void assert_spectrum(struct spectrum spectrum, size_t real_rank, double decay, double size)
{
    double all = 0, held = 0;
    size_t used = 0;
    for (size_t k = 0; k < real_rank; k++)
        all += pow(decay, 2 * (double)k);
    for (; held < USED_RANK_SHARE * all; used++)
        held += pow(decay, 2 * (double)used);
    assert_near(spectrum.squares / (all * size * size), 1, 1e-3);
    assert_int_equal(spectrum.used_rank, used);
}

TEST(any_factors_of_one_update_give_its_spectrum)
{
    static const size_t ranks[][2] = {{1, 1}, {2, 2}, {3, 1}, {17, 17}, {64, 23}, {256, 256}};
    static const double decays[] = {1, 0.97, 0.5};
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(ranks) * COUNT_OF(decays); i++) {
        const size_t rank = ranks[i / COUNT_OF(decays)][0], real = ranks[i / COUNT_OF(decays)][1];
        struct module_update update = make_update(rank, real, decays[i % COUNT_OF(decays)]);
        for (size_t to = 1; to < rank; to++)
            shear(&update, random_below(&random, to), to, (float)random_unit(&random) - 0.5f);
        assert_spectrum(measure(&update), real, decays[i % COUNT_OF(decays)], 1);
    }
}

TEST(tiny_and_huge_values_neither_vanish_nor_overflow)
{
    static const float sizes[] = {1e-30f, 1e30f};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct module_update update = make_update(8, 8, 0.8);
        scale(&update, sizes[i], sizes[i]);
        assert_spectrum(measure(&update), 8, 0.8, (double)sizes[i] * (double)sizes[i]);
    }
}

/* As in a PiSSA adapter that is saved for the original base: B A = B₁ A₁ - B₀ A₀. */
static struct module_update make_difference(size_t half, float moved)
{
    struct module_update update = make_update(2 * half, 2 * half, 0.8);
    for (size_t k = 0; k < half; k++) {
        for (size_t i = 0; i < IN; i++)
            update.a[k * IN + i] = update.a[(half + k) * IN + i] + moved * update.a[k * IN + i];
        for (size_t i = 0; i < OUT; i++)
            update.b[i * 2 * half + half + k] = -update.b[i * 2 * half + k];
    }
    return update;
}

TEST(parts_that_nearly_cancel_leave_their_difference)
{
    struct module_update update = make_difference(8, 1e-3f);
    assert_spectrum(measure(&update), 8, 0.8, 1e-3);
}

TEST(a_zero_update_uses_no_rank)
{
    struct module_update updates[] = {make_update(4, 0, 1), make_difference(8, 0)};
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        const struct spectrum spectrum = measure(&updates[i]);
        assert_near(spectrum.squares, 0, 0);
        assert_int_equal(spectrum.used_rank, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_factors_of_one_update_give_its_spectrum),
        cmocka_unit_test(tiny_and_huge_values_neither_vanish_nor_overflow),
        cmocka_unit_test(parts_that_nearly_cancel_leave_their_difference),
        cmocka_unit_test(a_zero_update_uses_no_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
