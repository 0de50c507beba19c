module github.com/weft/weft

go 1.26.0

require (
	github.com/samber/lo v1.53.0
	github.com/zeebo/xxh3 v1.2.1
	golang.org/x/sync v0.25.0
)

require (
	golang.org/x/sys v0.30.0 // indirect
	golang.org/x/text v0.22.0 // indirect
)
