package types_test

import (
	"fmt"
	"net/netip"

	"github.com/weft/weft/column"
	"github.com/weft/weft/types"
)

var ipType = types.Define("ip", netip.Addr.AsSlice, func(b []byte) (addr netip.Addr, err error) {
	err = addr.UnmarshalBinary(b)
	return addr, err
})

func ExampleDefine() {
	routes := column.Of("route", [][]netip.Addr{{netip.MustParseAddr("192.0.2.1"), netip.IPv6Loopback()}})
	text, _ := routes.Text(0)
	fmt.Println(routes.Type(), text, ipType.Stored())
	// Output: array<ip> [192.0.2.1, ::1] binary
}
