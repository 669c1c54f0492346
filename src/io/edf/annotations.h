/* EDF+ keeps annotations in signals of text. Each record has lists of the form
 *
 *     +ONSET [DURATION_MARK DURATION] END_MARK { TEXT END_MARK } ZERO
 *
 * and the first of them has an empty text, and the record's own time as its onset. */
#ifndef SGM_IO_EDF_ANNOTATIONS_H
#define SGM_IO_EDF_ANNOTATIONS_H

#define SGM_EDF_END_MARK '\x14'
#define SGM_EDF_DURATION_MARK '\x15'

#endif
