#include "report/assets.h"

#define FILE_BYTES(name) ".incbin \"" PM_PAGE_FOLDER "/" name "\"\n"
#define EMBED(symbol, files)                                                              \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol \
		":\n" files ".byte 0\n.popsection")

EMBED(pm_page_html, FILE_BYTES("page.html"));
EMBED(pm_page_style, FILE_BYTES("page.css"));

// The scripts share one scope, and each uses only those before it until the last one runs.
// clang-format off
EMBED(pm_page_script,
      FILE_BYTES("data.js")
      FILE_BYTES("widgets.js")
      FILE_BYTES("chart.js")
      FILE_BYTES("table.js")
      FILE_BYTES("flow.js")
      FILE_BYTES("graph.js")
      FILE_BYTES("code.js")
      FILE_BYTES("function.js")
      FILE_BYTES("ledger.js")
      FILE_BYTES("main.js"));
// clang-format on
