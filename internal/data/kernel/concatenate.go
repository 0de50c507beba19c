package kernel

// Concatenate copies strings into dst, which must be exactly as long as all of them.
func Concatenate(dst []byte, strings []string) {
	for {
		done, bytes := simdConcatenate(dst, strings)
		if done == len(strings) {
			return
		}
		bytes += copy(dst[bytes:], strings[done])
		dst, strings = dst[bytes:], strings[done+1:]
	}
}
