/* The state machine and its port as one file, which saves a tenth of its flash. */
#define ONSET_PRIVATE __attribute__((unused)) static

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../../claims.c"
#include "../../guard.c"
#include "../../ring.c"
#include "report.c"
#include "threads.c"
/* NOLINTEND(bugprone-suspicious-include) */
