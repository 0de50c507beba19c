// Package typedesc is the inside of a types.Type. It lets the engine read the table of
// kinds, and make the types of plugins, while package types exports nothing for either.
package typedesc

import (
	"reflect"
	"sync"
)

// A Handle points to a descriptor, or is void. types.Type is defined over it.
type Handle struct{ d *Descriptor }

// A Type is a [Handle] or a types.Type.
type Type interface{ ~struct{ d *Descriptor } }

// A Descriptor is immutable, and no two describe one type.
type Descriptor struct {
	*Traits
	Kind             uint8 // a types.Kind
	Precision, Scale int
	From, To         uint8 // each a types.IntervalUnit
	Unit             Unit
	Key, Elem        Handle
	Fields           []Field

	id   uint64
	user *User
}

// A Field is a member of a struct.
type Field struct {
	Name string
	Type Handle
}

// Traits are what the types of one kind share: a row of the table in types/kind.go.
type Traits struct {
	Name    string
	Aliases []string
	Class   Class
	Layout  Layout
	// Rank puts the kinds in order. Where two of one class meet, the higher is the wider,
	// and of the overloads that fit a bare NULL the lowest is called.
	Rank int
	// Digits is the precision of the decimal that holds an integer.
	Digits int
	// Go is the type that a value has inside an interface.
	Go reflect.Type
}

// A Class is a group of kinds that most code treats alike.
type Class uint8

// The classes.
const (
	Other Class = iota
	Integer
	Decimal
	Float
	Datetime
	Interval
	Nested
)

// Void describes the zero [Handle].
var Void = Descriptor{Traits: &Traits{Name: "void", Layout: Bool, Go: reflect.TypeFor[bool]()}}

// Of describes t as it is held, looking through user-defined types.
func Of[T Type](t T) *Descriptor {
	d := Handle(t).d
	for d != nil && d.user != nil {
		d = d.user.Stored().d
	}
	if d == nil {
		return &Void
	}
	return d
}

// A User is what makes a type user-defined.
type User struct {
	Name   string
	Stored func() Handle // worked out at first use, when every package variable is set

	// An Inferred type stands for a Go type that nothing defines, and has its import path in its name.
	Inferred bool

	// A Foreign type has its Go type in a plugin, so Go code here sees its stored form.
	Foreign bool
	// Home is a foreign type's plugin, or nil.
	Home Home
}

// A Home is the program that has the Go type of a foreign one. What passes to it is vectors and
// functions, which this package is below, so codec.PrinterOf and function.PluginOf ask it for more.
type Home interface {
	// Prints reports whether the type has a String method there.
	Prints() bool
}

// New returns a user-defined type that equals no other.
func New(u User) Handle { return Handle{&Descriptor{id: lastID.Add(1), user: &u}} }

// UserOf returns nil unless t is user-defined.
func UserOf[T Type](t T) *User {
	if d := Handle(t).d; d != nil {
		return d.user
	}
	return nil
}

// ForeignNames holds the foreign types that the whole program knows, by name in lower case.
var ForeignNames sync.Map // string → Handle

// MaxFields is the most columns that a query's table may have, and the most fields of a type at all its depths.
const MaxFields = 200_000
