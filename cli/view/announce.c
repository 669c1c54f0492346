#include "view/announce.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
extern char **environ;
#endif

/* NULL where there is no screen, since the opener would start a browser in the terminal. */
static const char *opener(void)
{
#ifdef __APPLE__
    return getenv("SSH_CONNECTION") ? NULL : "open";
#else
    return getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
#endif
}

/* The browser gets a process group of its own, so that Ctrl-C here does not close it. */
static void open_browser(const char *program, char *address)
{
    char *words[] = {(char *)program, address, NULL};
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    const int error = posix_spawnp(NULL, words[0], &actions, &attributes, words, environ);
    if (error)
        warning("cannot run %s (%s); open the address yourself", words[0], strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

/* A name that could mean something to a shell is left for the user to fill in. */
static const char *plain(const char *name, const char *placeholder)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    return name && *name && *name != '-' && !name[strspn(name, allowed)] ? name : placeholder;
}

outcome announce(const settings *asked, const server *door)
{
    phrase address = phrase_of("http://127.0.0.1:%d/?token=%s", door->port, door->token);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    puts(address.text);
    if (!asked->quiet)
        printf("From another machine, run this there and open the same address:\n"
               "    ssh -N -L %d:127.0.0.1:%d %s@%s\n"
               "If that port is taken, put another before the first colon and in the address.\n"
               "Ctrl-C ends the viewer.\n",
               door->port, door->port, plain(getenv("USER"), "USER"), plain(host, "HOST"));
    if (fflush(stdout) != 0)
        return fail("cannot write to the standard output: %s", strerror(errno));
    const char *program = asked->no_browser ? NULL : opener();
    if (program)
        open_browser(program, address.text);
    return DONE;
}
