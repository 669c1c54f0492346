/* Stand-ins for what allocates in the libraries that read and write files. Jansson and libcsv take
 * an allocator; the others fail as a whole. */
#include "faults/inject.h"

#include <csv.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <sndfile.h>

__attribute__((constructor)) static void give_jansson_the_stand_ins(void)
{
    json_set_alloc_funcs(malloc, free);
}

WRAP(int, csv_init, (struct csv_parser * parser, unsigned char options))
{
    const int result = __real_csv_init(parser, options);
    csv_set_realloc_func(parser, realloc);
    csv_set_free_func(parser, free);
    return result;
}

WRAP_MAKER(EVP_MD_CTX *, EVP_MD_CTX_new, (void), ())

WRAP(void, EVP_MD_CTX_free, (EVP_MD_CTX * hash))
{
    count_live(MEMORY, -(hash != NULL));
    __real_EVP_MD_CTX_free(hash);
}

WRAP_MAKER(SNDFILE *, sf_open_virtual, (SF_VIRTUAL_IO * io, int mode, SF_INFO *info, void *user),
           (io, mode, info, user))

WRAP(int, sf_close, (SNDFILE * file))
{
    count_live(MEMORY, -(file != NULL));
    return __real_sf_close(file);
}
