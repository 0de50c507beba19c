package types

// A definition is what makes a type user-defined.
type definition struct {
	name   string
	stored func() Type // worked out at first use, when every package variable is set
}
