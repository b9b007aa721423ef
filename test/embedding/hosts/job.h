/* The work that every host does: the demo's graph on a real model's scores, through the table. */
#ifndef WINNOW_TEST_JOB_H
#define WINNOW_TEST_JOB_H

#include <winnow/winnow.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void give_up(const char* file, int line, const char* problem);

/* Reads graph.wnn, scores.bin and answer.bin from the current folder. */
void load_job(void);
/* The graph's session. `options` may be null. */
winnow_session* open_job(const winnow_api* api, const winnow_context_options* options);
/* Runs the session, and checks every byte of every output. Allocates nothing itself. */
void run_job(const winnow_api* api, winnow_session* session, const winnow_run_options* options);

/* A number from /proc/self/status, such as "Threads:" or "VmRSS:". */
long process_status(const char* field);

#ifdef __cplusplus
}
#endif

#endif
