#include "ids.h"

int left_id = ids.next++;
