package frame

import (
	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/engine/option"
)

// TimeZone sets the zone whose clocks give timestamps their dates, fields and text, as SET TIME
// ZONE does: a region such as "Europe/Paris", an offset such as "+05:30", or "Local" for the
// machine's. The default is UTC.
//
// A frame keeps its zone inside another's query. Given to a reader, it is also the zone of the
// file's times that have no offset, whatever the query's.
//
// In an hour that the clocks repeat, truncation and the adding of days or months keep the offset where
// either would do.
func TimeZone(name string) Option {
	return newOption("TimeZone", option.AnyCall, func(s *option.Settings) error {
		err := s.Config.Set(settings.TimeZoneKey, name)
		s.File.Zone = s.Config.TimeZone
		return err
	})
}
