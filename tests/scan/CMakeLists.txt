# Tests of onset scan.
