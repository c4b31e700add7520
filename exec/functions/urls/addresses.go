package urls

import (
	"net/netip"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
)

const addresses scalar.Family = "IP addresses"

func init() {
	for name, stored := range map[string]*types.Type{"IPv4": scalar.UInt32, "IPv6": types.FixedStringOf(16)} {
		addresses.Add(name+"NumToString", "integer|string|"+name, "Writes an address as text.", func(c *scalar.Call) scalar.Bound {
			return c.Return(c.Cast(c.Apply("to"+name, c.Arg(0)), scalar.String))
		})
		for suffix, conversion := range map[string]string{"": "", "OrNull": "OrNull", "OrDefault": "OrZero"} {
			addresses.Add(name+"StringToNum"+suffix, "string", "Parses an address as "+stored.String()+".", func(c *scalar.Call) scalar.Bound {
				return c.Return(c.Cast(c.Apply("to"+name+conversion, c.Arg(0)), stored.WithNullable(suffix == "OrNull")))
			})
		}
		addresses.Add("is"+name+"String", "string", "Tells whether text is such an address.", func(c *scalar.Call) scalar.Bound {
			return c.Test(func(args scalar.Args, row int) bool {
				address, err := netip.ParseAddr(args[0].Text(row))
				return err == nil && address.Is4() == (name == "IPv4")
			})
		})
	}
	addresses.Add("isIPAddressInRange", "string|IPv4|IPv6, string", "Tells whether an address is in a network written as CIDR.", func(c *scalar.Call) scalar.Bound {
		if bound, needed := c.Convert(scalar.String); needed {
			return bound
		}
		network := scalar.Prepared(c, 1, func(text string) netip.Prefix {
			prefix, err := netip.ParsePrefix(text)
			if err != nil {
				c.Fail(fault.CannotParseText, "cannot parse a network: %v", err)
			}
			return prefix
		})
		return c.Test(func(args scalar.Args, row int) bool {
			address, err := netip.ParseAddr(args[0].Text(row))
			if err != nil {
				c.Fail(fault.CannotParseText, "cannot parse an address: %v", err)
			}
			return network(args, row).Contains(address)
		})
	})
	addresses.Add("IPv4CIDRToRange", "IPv4|integer, integer", "Gives the first and last address of a network.", func(c *scalar.Call) scalar.Bound {
		size := c.Apply("intExp2", c.Apply("minus", scalar.IntLiteral(scalar.UInt8, 32), c.Apply("least", c.Arg(1), scalar.IntLiteral(scalar.UInt8, 32))))
		hosts, address := c.Apply("minus", size, scalar.IntLiteral(scalar.UInt8, 1)), c.Cast(c.Arg(0), scalar.UInt32)
		return c.Return(c.Apply("tuple", c.Apply("toIPv4", c.Apply("bitAnd", address, c.Apply("bitNot", hosts))), c.Apply("toIPv4", c.Apply("bitOr", address, hosts))))
	})
}
