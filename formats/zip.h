/* Zip files in memory, as PyTorch lays them out: every entry is inside one folder of any name.
 * Private to this folder. */
#ifndef RNNC_FORMATS_ZIP_H
#define RNNC_FORMATS_ZIP_H

#include "formats/reader.h"
#include "support/map.h"

typedef struct {
    FormatReader *reader;
    struct zip *archive;
    VEC(const char *) names; /* by index, without the outer folder: "data.pkl", "data/0" */
    Map slots;               /* name -> its place in `names` */
} FormatZip;

FormatZip *format_open_zip(FormatReader *reader); /* or NULL */
bool format_zip_has(const FormatZip *zip, const char *name);

/* Inflates one entry and checks its checksum. The bytes are aligned and terminated. */
bool format_read_zip_entry(const FormatZip *zip, const char *name, FormatFile *entry);

#endif
