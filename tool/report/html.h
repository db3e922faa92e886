/* The shell of an HTML report: one file that needs no other, and can reach none. */
#ifndef ONSET_REPORT_HTML_H
#define ONSET_REPORT_HTML_H

#include <glib.h>

/* Defines `name` as the text of a file below tool/report. */
#define HTML_EMBED(name, file)                                                    \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name   \
            ": .incbin \"" ONSET_HTML_DIR "/" file "\"\n.byte 0\n.popsection\n"); \
    extern const char(name)[]

struct html_page {
    const char *title;                 /* any bytes */
    const char *style, *body, *script; /* Onset's own; they follow shell.css and shell.js */
    const GString *json;               /* the script finds it in `report` */
};

GString *html_render(const struct html_page *page);

#endif
