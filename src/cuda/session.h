/* The functions of struct cuda_module that work on a problem. */
#ifndef CUDA_SESSION_H
#define CUDA_SESSION_H

#include "cuda/module.h"

struct cuda_session *session_open(const struct cuda_problem *problem, struct error *error);
struct cuda_variant *session_prepare(struct cuda_session *session, enum cuda_method method,
                                     const struct cuda_knobs *knobs, struct cuda_kernel *kernel,
                                     struct error *error);
bool session_run(struct cuda_variant *variant, float *output, struct error *error);
bool session_time(struct cuda_variant *variant, const struct cuda_burst *burst, double *call_ns,
                  struct error *error);
void session_close(struct cuda_session *session);

#endif
