#include "paper.h"

int text_height = Paper::standard.height - 40;
