#include "features/check/spectrum.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With A Aᵀ = L Lᵀ, the squared singular values of B A are the eigenvalues of Lᵀ (Bᵀ B) L. */

/*
 * B A is a sum of `rank` terms, which nearly cancel in a PiSSA adapter that is saved for its
 * original base. Below the first share of their squares, floats are too coarse for what is left.
 * Below the second, so are doubles, and it counts as zero.
 */
#define LEAST_SHARE_IN_FLOATS 0.1
#define LEAST_SHARE 1e-12

/*
 * F Fᵀ, for an F of `rank` rows. F is scaled to a norm of 1 first, so that no float overflows or
 * vanishes; `squares` gets the scale's square.
 */
static bool multiply_by_transpose(struct loraprof_matrix factor, size_t rank, size_t length,
                                  const struct loraprof_context *context, double *gram,
                                  double *squares, struct error *error)
{
    struct loraprof_weights packed = {length, rank, LORAPROF_F32, NULL};
    float *const rows = error_calloc(rank * (length + rank) * sizeof *rows, error);
    packed.packed = error_calloc(loraprof_weights_bytes(&packed), error);
    const bool has_memory = rows && packed.packed;
    *squares = 0;
    for (size_t i = 0; i < rank * length; i++)
        *squares += (double)factor.data[i] * (double)factor.data[i];
    if (has_memory && *squares > 0) {
        const double scale = 1 / sqrt(*squares);
        for (size_t j = 0; j < length; j++)
            for (size_t i = 0; i < rank; i++)
                rows[i * length + j] =
                    (float)(scale *
                            (double)factor.data[i * factor.row_stride + j * factor.column_stride]);
        loraprof_weights_pack(&packed, (struct loraprof_matrix){rows, length, 1});
        loraprof_linear(context, &packed, rank, rows, rows + rank * length);
        for (size_t i = 0; i < rank * rank; i++)
            gram[i] = (double)rows[rank * length + i];
    }
    free(packed.packed);
    free(rows);
    return has_memory;
}

/* The same in doubles, which takes many times as long. `squares` is as that left it. */
static void multiply_precisely(struct loraprof_matrix factor, size_t rank, size_t length,
                               double squares, double *gram, double *column)
{
    memset(gram, 0, rank * rank * sizeof *gram);
    for (size_t k = 0; k < length; k++) {
        for (size_t i = 0; i < rank; i++)
            column[i] = (double)factor.data[i * factor.row_stride + k * factor.column_stride];
        for (size_t i = 0; i < rank; i++)
            for (size_t j = 0; j <= i; j++)
                gram[i * rank + j] += column[i] * column[j];
    }
    for (size_t i = 0; i < rank; i++)
        for (size_t j = 0; j <= i; j++)
            gram[j * rank + i] = gram[i * rank + j] /= squares;
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Cholesky's method, in place, leaving Lᵀ. A row that depends on earlier ones gives zeros. */
static void factorise(double *matrix, size_t n, double precision)
{
    for (size_t j = 0; j < n; j++) {
        double *const pivot_row = matrix + j * n;
        const double left = pivot_row[j] - dot(pivot_row, pivot_row, j);
        const double pivot = left > precision * pivot_row[j] ? sqrt(left) : 0;
        pivot_row[j] = pivot;
        for (size_t i = j + 1; i < n; i++) {
            double *const row = matrix + i * n;
            row[j] = pivot > 0 ? (row[j] - dot(row, pivot_row, j)) / pivot : 0;
        }
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            matrix[j * n + i] = matrix[i * n + j];
            matrix[i * n + j] = 0;
        }
    }
}

/* product = a bᵀ */
static void multiply(const double *a, const double *b, size_t n, double *product)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            product[i * n + j] = dot(a + i * n, b + j * n, n);
}

/* By Householder's reflections, in place. It leaves the diagonal, and the subdiagonal. */
static void make_tridiagonal(double *matrix, size_t n, double *image)
{
    for (size_t size = n - 1; size >= 2; size--) {
        double *const v = matrix + size * n;
        const double norm = copysign(sqrt(dot(v, v, size)), v[size - 1]);
        if (fabs(norm) < 1e-100)
            continue;
        v[size - 1] += norm;
        const double half = norm * v[size - 1];
        for (size_t i = 0; i < size; i++)
            image[i] = dot(matrix + i * n, v, size) / half;
        const double along = dot(image, v, size) / (2 * half);
        for (size_t i = 0; i < size; i++)
            image[i] -= along * v[i];
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                matrix[i * n + j] -= v[i] * image[j] + image[i] * v[j];
        v[size - 1] = norm;
    }
}

/* By Sturm's sequence. */
static size_t eigenvalues_above(const double *tridiagonal, size_t n, double bound)
{
    size_t count = 0;
    double pivot = 1;
    for (size_t i = 0; i < n; i++) {
        const double beside = i > 0 ? tridiagonal[i * n + i - 1] : 0;
        pivot = tridiagonal[i * n + i] - bound - beside * beside / pivot;
        pivot = pivot == 0 ? -DBL_MIN : pivot;
        count += pivot > 0;
    }
    return count;
}

static size_t count_used(const double *tridiagonal, size_t n, double trace)
{
    size_t used = 0;
    for (double held = 0; used < n && held < (USED_RANK_SHARE - 1e-6) * trace; used++) {
        double low = 0, high = 2 * trace;
        for (int step = 0; step < 40; step++) {
            const double middle = (low + high) / 2;
            *(eigenvalues_above(tridiagonal, n, middle) > used ? &low : &high) = middle;
        }
        held += high;
    }
    return used;
}

/* From A Aᵀ and Bᵀ B: ‖B A‖², as a share of the sum of its terms' squares. NaN if that is 0. */
static double share_left(const double *of_a, const double *of_b, size_t n)
{
    double apart = 0;
    for (size_t i = 0; i < n; i++)
        apart += of_a[i * n + i] * of_b[i * n + i];
    return apart > 0 ? dot(of_a, of_b, n * n) / apart : (double)NAN;
}

bool spectrum_measure(const struct module_update *update, const struct loraprof_context *context,
                      struct spectrum *spectrum, struct error *error)
{
    const size_t n = update->rank;
    const struct loraprof_matrix a = {update->a, update->in, 1}, b = {update->b, 1, n};
    double *const lower = error_calloc(3 * n * n * sizeof *lower, error);
    if (!lower)
        return false;
    double *const gram = lower + n * n, *const work = gram + n * n;
    double a_squares, b_squares;
    const bool ok = multiply_by_transpose(a, n, update->in, context, lower, &a_squares, error) &&
                    multiply_by_transpose(b, n, update->out, context, gram, &b_squares, error);
    const bool cancels = ok && share_left(lower, gram, n) < LEAST_SHARE_IN_FLOATS;
    if (cancels) {
        multiply_precisely(a, n, update->in, a_squares, lower, work);
        multiply_precisely(b, n, update->out, b_squares, gram, work);
    }
    *spectrum = (struct spectrum){0, 0};
    if (ok && share_left(lower, gram, n) > LEAST_SHARE) {
        double trace = 0;
        spectrum->squares = dot(lower, gram, n * n) * a_squares * b_squares;
        factorise(lower, n, cancels ? 1e-13 : 1e-5);
        multiply(lower, gram, n, work);
        multiply(work, lower, n, gram);
        for (size_t i = 0; i < n; i++)
            trace += gram[i * n + i];
        make_tridiagonal(gram, n, work);
        spectrum->used_rank = count_used(gram, n, trace);
    }
    free(lower);
    return ok;
}
