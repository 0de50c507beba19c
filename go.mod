module github.com/weft/weft

go 1.26.0

require golang.org/x/sync v0.25.0
