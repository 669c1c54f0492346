#include "view/server.h"

#include "view/routes.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 60,
    /* For a request's head. Cookies ignore ports, so it holds those of every local server. */
    CONNECTION_BYTES = 256 << 10,
    /* A request may compile a kernel, and threads get only 512 KiB on macOS. */
    STACK_BYTES = 8 << 20
};

typedef struct route {
    const char *path;
    void (*answer)(exchange *own);
    const char *parameters; /* each between spaces */
} route;

static const route routes[] = {
    {"/api/info", answer_info, " token stages "},
    {"/api/stages", answer_stages, " token "},
    {"/api/progress", answer_progress, " token "},
    {"/api/annotations", answer_annotations, " token stages first count limit "},
    {"/api/view", answer_view, " token stages channels first count width exact wait column "},
    {"/api/spectrum", answer_spectrum, " token stages channels first count segment "},
};

static const char *header_of(const exchange *own, const char *name)
{
    return MHD_lookup_connection_value(own->connection, MHD_HEADER_KIND, name);
}

/* A page from elsewhere that points its own name at this machine still sends that name. The port
 * may be any, since a tunnel's is. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (int i = 0; host && i < COUNT_OF(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_own_origin(const char *origin, const char *host)
{
    static const char scheme[] = "http://";
    return !origin || (strncmp(origin, scheme, strlen(scheme)) == 0 &&
                       strcasecmp(origin + strlen(scheme), host) == 0);
}

/* In a time that does not tell how much of it was right. */
static bool is_token(const char *given, const char *token)
{
    if (!given || strlen(given) != strlen(token))
        return false;
    int difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= given[i] ^ token[i];
    return difference == 0;
}

static bool admit(exchange *own, const char *method)
{
    const char *host = header_of(own, MHD_HTTP_HEADER_HOST);
    if (!is_loopback(host) || !is_own_origin(header_of(own, MHD_HTTP_HEADER_ORIGIN), host))
        return refuse(own, MHD_HTTP_FORBIDDEN,
                      "the Host and Origin must be this machine's own; use the printed address, "
                      "through the printed SSH command if need be");
    if (!is_token(parameter(own, "token"), own->token))
        return refuse(own, MHD_HTTP_FORBIDDEN,
                      "the token is missing or wrong; use the address that 'sigmill view' printed");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(own, MHD_HTTP_METHOD_NOT_ALLOWED, "the method must be GET or HEAD");
    return true;
}

static void dispatch(exchange *own, const char *path)
{
    for (int i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            if (check_parameters(own, routes[i].parameters))
                routes[i].answer(own);
            return;
        }
    }
    answer_page(own, path);
}

static bool has_body(const exchange *own)
{
    const char *length = header_of(own, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length && strcmp(length, "0") != 0) ||
           header_of(own, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* A reply to the first call for a request closes the connection, which suits only one with a body:
 * no route reads that. */
static enum MHD_Result handle(void *user, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **was_seen)
{
    (void)version;
    (void)body;
    (void)body_size;
    const server *door = user;
    exchange own = {.connection = connection, .shown = door->shown, .token = door->token};
    if (!*was_seen && !has_body(&own)) {
        *was_seen = user;
        return MHD_YES;
    }
    if (admit(&own, method))
        dispatch(&own, path);
    return send_reply(&own);
}

static outcome make_token(server *own)
{
    unsigned char bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return fail("cannot get random bytes for the token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(own->token + 2 * i, 3, "%02x", bytes[i]);
    return DONE;
}

/* The socket is our own, since libmicrohttpd does not keep the cause of a failure in errno. */
static outcome listen_on_loopback(server *own, int port, int *listener)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int yes = 1;
    const int made = socket(AF_INET, SOCK_STREAM, 0);
    if (made >= 0 && fcntl(made, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(made, (struct sockaddr *)&address, size) == 0 && listen(made, SOMAXCONN) == 0 &&
        getsockname(made, (struct sockaddr *)&address, &size) == 0) {
        own->port = ntohs(address.sin_port);
        *listener = made;
        return DONE;
    }
    const int cause = errno;
    if (made >= 0)
        close(made);
    return fail("cannot listen on port %d: %s; give another --port, or none", port,
                strerror(cause));
}

outcome server_start(server *own, viewer *shown, int port)
{
    own->shown = shown;
    TRY(make_token(own));
    signal(SIGPIPE, SIG_IGN);
    int listener = -1;
    TRY(listen_on_loopback(own, port, &listener));
    own->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        handle, own, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_THREAD_STACK_SIZE,
        (size_t)STACK_BYTES, MHD_OPTION_END);
    return own->daemon ? DONE
                       : fail("cannot start the viewer's server, for lack of memory or threads");
}

void server_stop(server *own)
{
    if (own->daemon)
        MHD_stop_daemon(own->daemon);
}
