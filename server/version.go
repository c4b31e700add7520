package server

import "floegate/exec/query"

// release is also read by the Makefile, to name the packages.
const release = "0.1.0"

// Version is what the program says of itself.
const Version = release + " (as ClickHouse " + query.Version + ")"
