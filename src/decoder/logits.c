#include "decoder/logits.h"

#include <math.h>

static double log_sum_exp(const float *logits, size_t count)
{
    float largest = logits[0];
    double total = 0;
    for (size_t i = 0; i < count; i++)
        largest = logits[i] > largest ? logits[i] : largest;
    for (size_t i = 0; i < count; i++)
        total += exp((double)logits[i] - (double)largest);
    return (double)largest + log(total);
}

double logits_loss(const float *logits, size_t count, size_t token)
{
    return log_sum_exp(logits, count) - (double)logits[token];
}

/*
 * Sums p (e^d - 1 - d), where d = log(q / p). No term is negative, so tiny values stay precise.
 * Where d is large, e^d could overflow although p e^d cannot.
 */
double logits_divergence(const float *reference, const float *logits, size_t count)
{
    const double reference_total = log_sum_exp(reference, count);
    const double total = log_sum_exp(logits, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double log_p = (double)reference[i] - reference_total;
        const double change = (double)logits[i] - total - log_p;
        sum += change > 1 ? exp(log_p + change) - exp(log_p) * (1 + change)
                          : exp(log_p) * (expm1(change) - change);
    }
    return sum;
}

size_t logits_sample(const float *logits, size_t count, double quantile)
{
    const double total = log_sum_exp(logits, count);
    size_t token = 0;
    for (; token + 1 < count; token++) {
        quantile -= exp((double)logits[token] - total);
        if (quantile < 0)
            break;
    }
    return token;
}
