/* The page's style sheet and script, as C strings. The assembler reads them from this folder. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n"              \
            ".incbin \"" file "\"\n.byte 0\n.popsection")

EMBED(pp_html_style, "page.css");
EMBED(pp_html_script, "page.js");
