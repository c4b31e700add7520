package tablefuncs

import "floegate/exec/source"

// Functions returns the table functions that read lakes and files.
func Functions() []*source.Function { return nil }
