/* A host's own module, with the static library inside. */
#include <winnow/winnow.h>

const winnow_api* module_get_api(uint32_t version) { return winnow_get_api(version); }
