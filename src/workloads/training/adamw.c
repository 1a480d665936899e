/* One step of AdamW. training_row.py has the same settings. */
#include <string.h>

#include "workloads/training/op.h"

enum { WEIGHTS, FIRST_MOMENTS, SECOND_MOMENTS, GRADIENTS };

/* The rate and the decay are large, so that a wrong update shows in the weights. */
static const struct loraprof_adamw settings = {.step = 10,
                                               .learning_rate = 0.1f,
                                               .beta1 = 0.9f,
                                               .beta2 = 0.999f,
                                               .epsilon = 1e-8f,
                                               .weight_decay = 0.1f};

static void lay_out(struct op_operands *operands, struct arena *arena)
{
    static const char *const names[] = {"weights", "first_moments", "second_moments"};
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    for (size_t i = 0; i < GRADIENTS; i++)
        operands->tensors[i] =
            (struct op_tensor){names[i], rows, width, 1, BY_FORWARD, .typical = 0.5};
    operands->tensors[GRADIENTS] = op_input("gradients", rows, width, 1);
    /* Our kernel clears its gradients, so it has a copy. */
    ring_lay_out_floats(&operands->packed.ring, arena, rows * width);
}

static void prepare(struct op_operands *operands)
{
    const struct op_tensor *const tensors = operands->tensors;
    const double beta1 = (double)settings.beta1, beta2 = (double)settings.beta2;
    const double rate = (double)settings.learning_rate;
    const double first_bias = 1 - pow(beta1, (double)settings.step);
    const double second_bias = 1 - pow(beta2, (double)settings.step);
    for (size_t i = 0; i < operands->problem->batch * operands->problem->out; i++) {
        float *const second_moment = &tensors[SECOND_MOMENTS].values[i];
        *second_moment = (fabsf(*second_moment) + 0.1f) / 100;
        const double gradient = (double)tensors[GRADIENTS].values[i];
        const double first =
            beta1 * (double)tensors[FIRST_MOMENTS].values[i] + (1 - beta1) * gradient;
        const double second = beta2 * (double)*second_moment + (1 - beta2) * gradient * gradient;
        tensors[FIRST_MOMENTS].answer.expected[i] = first;
        tensors[SECOND_MOMENTS].answer.expected[i] = second;
        tensors[WEIGHTS].answer.expected[i] =
            (double)tensors[WEIGHTS].values[i] * (1 - rate * (double)settings.weight_decay) -
            rate * first / first_bias / (sqrt(second / second_bias) + (double)settings.epsilon);
    }
}

static void copy_gradients(struct op_operands *operands)
{
    memcpy(ring_first(&operands->packed.ring), operands->tensors[GRADIENTS].values,
           operands->packed.ring.bytes);
}

static void run(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    struct loraprof_adamw update = settings;
    update.count = operands->problem->batch * operands->problem->out;
    update.weights = operands->tensors[WEIGHTS].values;
    update.gradients = ring_first(&operands->packed.ring);
    update.first_moments = operands->tensors[FIRST_MOMENTS].values;
    update.second_moments = operands->tensors[SECOND_MOMENTS].values;
    loraprof_adamw(context, &update);
}

const struct training_op adamw_op = {
    TRAINING_WORKLOAD("AdamW", true), lay_out, prepare, {run}, .reset_packed = copy_gradients};
