/* The state machine and its port as one file, which saves a tenth of its flash. */
#define ONSET_PRIVATE __attribute__((unused)) static

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../../core/claims.c"
#include "../../core/guard.c"
#include "../../core/ring.c"
#include "report.c"
#include "threads.c"
/* NOLINTEND(bugprone-suspicious-include) */
