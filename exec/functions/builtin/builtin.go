// Package builtin registers every family of scalar functions.
package builtin

import (
	// Each family registers itself.
	_ "floegate/exec/functions/codes"
	_ "floegate/exec/functions/containers"
	_ "floegate/exec/functions/conversion"
	_ "floegate/exec/functions/dates"
	_ "floegate/exec/functions/jsons"
	_ "floegate/exec/functions/logic"
	_ "floegate/exec/functions/numeric"
	_ "floegate/exec/functions/session"
	_ "floegate/exec/functions/texts"
	_ "floegate/exec/functions/urls"
)
