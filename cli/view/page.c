/* Serving the page. Its modules import each other by plain names, and an import map adds the token
 * to those. */
#include "shell/draft.h"
#include "shell/embedded.h"
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

static const embedded_file *find_file(const char *name)
{
    for (const embedded_file *file = page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

static void add_head(draft *page, const char *token)
{
    const char *comma = "";
    add_formatted(page, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", token);
    for (const embedded_file *file = page_files; file->name; file++) {
        if (has_extension(file->name, ".js")) {
            add_formatted(page, "%s\"./%s\": \"./%s?token=%s\"", comma, file->name, file->name,
                          token);
            comma = ", ";
        }
    }
    add_formatted(page,
                  "}}</script>\n<link rel=\"stylesheet\" href=\"style.css?token=%s\">\n"
                  "<link rel=\"icon\" href=\"icon.svg?token=%s\">\n"
                  "<script type=\"module\" src=\"main.js?token=%s\"></script>\n",
                  token, token, token);
}

static void answer_index(exchange *own)
{
    const char *text = find_file("index.html")->text;
    const char *rest = strstr(text, "</head>");
    draft page = {0};
    add_bytes(&page, text, (size_t)(rest - text));
    add_head(&page, own->token);
    add_text(&page, rest);
    char *bytes = take_text(&page);
    if (!bytes)
        return;
    reply_bytes(own, "text/html; charset=utf-8", bytes, page.size);
    add_header(own, "Content-Security-Policy",
               phrase_of("default-src 'self'; script-src 'self' 'nonce-%s'; base-uri 'none'; "
                         "form-action 'none'; frame-ancestors 'none'",
                         own->token));
}

static const char *type_of(const char *name)
{
    return has_extension(name, ".js")    ? "text/javascript; charset=utf-8"
           : has_extension(name, ".css") ? "text/css; charset=utf-8"
                                         : "image/svg+xml";
}

void answer_page(exchange *own, const char *path)
{
    const embedded_file *file = *path == '/' ? find_file(path + 1) : NULL;
    if (strcmp(path, "/") == 0 || (file && has_extension(file->name, ".html")))
        answer_index(own);
    else if (file)
        reply_bytes(own, type_of(file->name), strdup(file->text), strlen(file->text));
    else
        refuse(own, MHD_HTTP_NOT_FOUND,
               "there is no such route; there are /, and under /api/ info, view, spectrum, "
               "progress and stages");
}
