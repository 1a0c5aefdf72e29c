// The files of page/, which the assembler embeds.
#pragma once

extern const char pm_page_html[], pm_page_style[], pm_page_script[];
