// Netsql is the whole weft command, shell and all, with a type and functions for IP addresses in it.
//
//	go run ./examples/netsql sql "SELECT network(ip(client), 24), count(*) FROM 'examples/visits/access.jsonl' GROUP BY 1"
//	go run ./examples/netsql functions network
package main

import (
	"errors"
	"net/netip"

	"github.com/weft/weft/cli"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Addresses sort as their stored form. As bytes, unlike text, 192.0.2.9 comes before 192.0.2.10.
var _ = types.Define("ip", store, load)

func store(a netip.Addr) []byte { return new(a.As16())[:] }

func load(b []byte) (netip.Addr, error) {
	a, ok := netip.AddrFromSlice(b)
	if !ok {
		return a, errors.New("an address has 4 or 16 bytes")
	}
	return a.Unmap(), nil
}

func network(a netip.Addr, bits int) (string, error) {
	prefix, err := a.Prefix(bits)
	return prefix.String(), err
}

// openInNetwork parses each distinct network once, not once a row.
func openInNetwork(*udf.Context) (func(netip.Addr, string) (bool, error), error) {
	parse := udf.Cache(64, netip.ParsePrefix)
	return func(a netip.Addr, network string) (bool, error) {
		prefix, err := parse(network)
		return prefix.Contains(a), err
	}, nil
}

func main() {
	cli.Main(frame.Functions(
		udf.TryFunc1("ip", netip.ParseAddr, udf.Doc("Reads an IPv4 or IPv6 address.")),
		udf.TryFunc2("network", network, udf.Doc("Returns the network of an address's first bits."),
			udf.Example("network(ip('192.0.2.9'), 24)", "192.0.2.0/24")),
		udf.Stateful2("in_network", openInNetwork, udf.Deterministic(), udf.Doc("Reports whether a network holds an address.")),
	))
}
