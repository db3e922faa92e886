/* The parts of scan's text report. */
#ifndef ONSET_REPORT_SCAN_PAGE_H
#define ONSET_REPORT_SCAN_PAGE_H

#include "report/scan/report.h"

/* The files that are summed up and ranked together. */
struct page {
    const struct console *console;
    const struct scan_view *view;
    GPtrArray *binaries;
    unsigned reasons_per_routine;
    bool hid_rows;
};

/* The routines and variables that the view asks for. */
void print_lists(struct page *page);

#endif
