package types

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/base/usertype"
)

// Define makes T a column type of the given name, stored as S. T may belong to
// another package. Values compare, hash and sort as their stored form, and print
// through T's String method if it has one. With UnmarshalText, a cast reads them from text.
//
// A definition holds for the whole program, so make it in a package variable. One
// that can't work, or that clashes with another, is an error wherever T is used.
//
// The name of a built-in type clashes too, except time and uuid, which a definition hides. The order
// of package variables doesn't matter.
//
// A cast to T runs load, and fails if that does. A cast of text, or a comparison with text, uses
// UnmarshalText unless S is a string. If load or the method that prints fails, so does a cast to
// string, while a printed table shows the stored form. A nil slice or map from store is stored as an
// empty one.
func Define[T, S any](name string, store func(T) S, load func(S) (T, error)) Type {
	return define(name, reflect.TypeFor[T](), &usertype.Conversion{
		Stored: reflect.TypeFor[S](), StoreFunc: store, LoadFunc: load, Site: usertype.CallSite(0),
		Store: usertype.Each(store), Load: usertype.TryEach(load),
	})
}

// TryDefine is [Define] with a store function that can refuse a value.
func TryDefine[T, S any](name string, store func(T) (S, error), load func(S) (T, error)) Type {
	return define(name, reflect.TypeFor[T](), &usertype.Conversion{
		Stored: reflect.TypeFor[S](), StoreFunc: store, LoadFunc: load, Site: usertype.CallSite(0),
		Store: usertype.TryEach(store), Load: usertype.TryEach(load),
	})
}

// DefineStruct is [Define] for a struct that is stored as its exported fields.
func DefineStruct[T any](name string) Type { return define(name, reflect.TypeFor[T](), nil) }

func define(name string, t reflect.Type, conversion *usertype.Conversion) Type {
	d := &usertype.Definition{Name: name, Go: t, Conversion: conversion}
	stored := sync.OnceValue(func() opaque {
		stored, _ := mapping{t}.storedForm(d) // FromGo reports the error
		return opaque(stored)
	})
	d.Type = typedesc.New(typedesc.User{Name: name, Stored: stored})
	return Type(usertype.Add(d).Type)
}

// lookupUser finds a user-defined type by name, ignoring case.
func lookupUser(name string) (Type, bool) {
	if d := usertype.InferredNamed(name); d != nil {
		t, err := mapping{d.Go}.defined(d)
		return t, err == nil
	}
	d := usertype.Named(name)
	if d == nil {
		found, _ := typedesc.ForeignNames.Load(strings.ToLower(name))
		t, ok := found.(opaque)
		return Type(t), ok
	}
	t, err := FromGo(d.Go)
	return t, err == nil
}

var typeName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func checkDefinition(d *usertype.Definition) error {
	name := strings.ToLower(d.Name)
	switch {
	case d.Inferred:
		return nil
	case !typeName.MatchString(name):
		return fmt.Errorf("%v is defined as %q, but a type's name has only letters, digits and underscores", d.Go, d.Name)
	case isReserved(name):
		return fmt.Errorf("%v is defined as %q, which is the name of a built-in type", d.Go, d.Name)
	case d.Conversion == nil && d.Go.Kind() != reflect.Struct:
		return fmt.Errorf("DefineStruct was given %v, which is not a struct", d.Go)
	case d.Conversion != nil && (reflect.ValueOf(d.StoreFunc).IsNil() || reflect.ValueOf(d.LoadFunc).IsNil()):
		return errors.New("the definition of " + d.Name + " lacks a store or a load function")
	}
	return d.Clash()
}
