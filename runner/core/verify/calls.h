/* The verifier's state, and its steps around every call: poison the outputs, note the inputs, and
 * judge any result that has not passed before. The tests that follow the timing make their calls
 * through here. */
#ifndef GPUBENCH_VERIFY_CALLS_H
#define GPUBENCH_VERIFY_CALLS_H

#include "runner/core/timing/measure.h"
#include "runner/core/verify/coverage.h"
#include "runner/core/verify/passed.h"
#include "runner/core/verify/reference.h"
#include "runner/core/verify/workspace.h"

enum { SENTENCE_SIZE = 1024 };

/* The largest of any comparison that passed. */
typedef struct {
    bool are_known;
    double max_abs, max_rel, tolerance_used;
} Errors;

typedef struct {
    bool is_checked, is_verified;
    size_t calls; /* that were looked at */
    Errors errors;
    char unverified[SENTENCE_SIZE]; /* the first reason why it cannot be verified, if any */
    char warning[SENTENCE_SIZE];    /* what would fail a case that had a check */
} Verdict;

typedef struct {
    bool declares_outputs; /* without them only the first call is checked */
    bool is_timed;         /* without that there is only the first call */
    bool is_rough;         /* it is only to be ranked, and gets no verdict */
    bool is_warm;
} VerifierPlan;

/* Set the first three, and leave the rest zeros. It must then stay at one address. */
typedef struct {
    VerifierPlan plan;
    CaseCode code;
    Reference reference; /* without a `run` where there is none */

    Verdict verdict;
    Inspector inspector;
    const Work *work; /* while a step is under way */
    Sample retake;    /* of a timed call */

    Outputs outputs;
    Workspace workspace;
    Passed passed;
    Coverage coverage;

    size_t calls;
    unsigned set; /* of the data; 0 is the script's own */
    Scrubbed *inputs_before;
    bool knows_inputs;            /* nothing can have changed them since they were read */
    Bits inputs_key, outputs_key; /* digests, of the latest call */
    bool has_answer;              /* the reference has, for those inputs */
    size_t input_sets;            /* how often the inputs were other than in the call before */

    bool is_unjudged;       /* the calls are made for another purpose, and may be wrong */
    bool was_wrong;         /* the latest call failed for its result, and not for an error */
    char circumstance[256]; /* of the calls, for a message: ", on new data," */

    /* While the check runs. */
    bool is_checking;
    Errors check_errors;
    size_t wrong_output;
    Mismatches wrong;
} Verifier;

/* The steps, for a Work. NULL once a case without declared outputs has had its first call. */
Inspector *calls_inspector(Verifier *verifier);

/* Whether anything says what is right. */
bool calls_have_judge(const Verifier *verifier);

/* One more call, timed as the others were. `seconds` may be NULL. */
Status calls_again(Verifier *verifier, double *seconds);

/* The same, but a wrong result is told in `*is_wrong`, with its message left in place. */
Status calls_try(Verifier *verifier, bool *is_wrong);

/* Calls the check on the result as it is, and notes nothing. The context is the Verifier. */
Status calls_check(void *context);

/* To be told of each comparison that the check makes. The context is the Verifier. */
void calls_note_comparison(void *context, const Expectation *expected, const Outcome *outcome);

/* Reads the inputs after something changed them, and gives their digest. */
Status calls_read_inputs(Verifier *verifier, Bits *key);

/* Costs the case its `verified`. Only the first reason is kept. */
void calls_doubt(Verifier *verifier, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes a doubt of a status that is unavailable, and passes on any other. */
Status calls_doubt_if_unavailable(Verifier *verifier, Status status);

/* The timed calls did less than the call that was checked, for the reason in status_message(). This
 * fails a case that has a judge, and warns of any other. */
Status calls_were_unlike(Verifier *verifier);

/* As "12.3 µs", less the timer's offset. */
typedef struct {
    char text[32];
} TimeText;
TimeText calls_time_text(double seconds, double offset);

#endif
