#include "limits.h"

int early_files = limits.files;
