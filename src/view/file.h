/* Giving a pyramid its place: a file in the user's cache, or memory. docs/pyramids.md has the
 * format. */
#ifndef SGM_VIEW_FILE_H
#define SGM_VIEW_FILE_H

#include "sigmill/pyramid.h"
#include "view/store.h"
#include "view/subject.h"

/* Completes a caller's options, with the limits that 0 stands for. */
sgm_status sgm_pyramid_read_options(const sgm_pyramid_options *given, sgm_pyramid_options *options);

/* Starts the store in the subject's file, which is made or replaced if the options allow. False if
 * there is none. */
bool sgm_pyramid_file_open(const sgm_subject *subject, const sgm_pyramid_options *options,
                           sgm_store *store);

sgm_status sgm_pyramid_memory_open(const sgm_subject *subject, const sgm_pyramid_options *options,
                                   sgm_store *store);

void sgm_pyramid_file_remove(const sgm_subject *subject);

/* Records the stamp that a source got when it was finished. Removes the file instead if the source
 * has turned out too small for it, as a compressed one may. */
void sgm_pyramid_file_stamp(const sgm_subject *subject, const sgm_store *store);

#endif
