/* Serving the page. Its modules import each other by plain names, and an import map adds the token
 * to those. */
#include "shell/embedded.h"

#include "view/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const embedded_file *find_file(const char *name)
{
    for (const embedded_file *file = page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

static void write_head(FILE *page, const char *token)
{
    const char *comma = "";
    fprintf(page, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", token);
    for (const embedded_file *file = page_files; file->name; file++) {
        if (has_extension(file->name, ".js")) {
            fprintf(page, "%s\"./%s\": \"./%s?token=%s\"", comma, file->name, file->name, token);
            comma = ", ";
        }
    }
    fprintf(page,
            "}}</script>\n<link rel=\"stylesheet\" href=\"style.css?token=%s\">\n"
            "<link rel=\"icon\" href=\"icon.svg?token=%s\">\n"
            "<script type=\"module\" src=\"main.js?token=%s\"></script>\n",
            token, token, token);
}

static void answer_index(exchange *own)
{
    const char *text = find_file("index.html")->text;
    const char *rest = strstr(text, "</head>");
    char *bytes = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&bytes, &size);
    if (!page)
        return;
    fwrite(text, 1, (size_t)(rest - text), page);
    write_head(page, own->token);
    fputs(rest, page);
    const bool lost = ferror(page);
    if (fclose(page) != 0 || lost) {
        free(bytes);
        return;
    }
    reply_bytes(own, "text/html; charset=utf-8", bytes, size);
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
