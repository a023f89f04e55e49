// Finds smpi3's own files, in a build tree or in an installed tree that may have been moved.
#ifndef SMPI3_MODELS_PLATFORM_INSTALLATION_H
#define SMPI3_MODELS_PLATFORM_INSTALLATION_H

#define SHIPPED_PLATFORMS "share/smpi3/platforms"

// `relative` lies under the prefix, as "lib/smpi3" does. The caller frees the result.
char *installation_path(const char *relative);

#endif
