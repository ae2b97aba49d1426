// Package heatshrink is Atomic Object's LZSS format, with the lookahead of 4 bits that binary G-code uses.
//
// The stream is bits, the highest first. A 1 is followed by a byte. A 0 is
// followed by a distance and a length, each less one, of earlier output to copy.
// Nothing marks the end, so a reader must be told the size.
package heatshrink

import (
	"bufio"
	"errors"
	"io"
)

const (
	lengthBits = 4
	maxLength  = 1 << lengthBits
	// maxWindowBytes is the window of 12 bits, the largest that this package takes.
	maxWindowBytes = 1 << 12
	chunkBytes     = 32 << 10
)

// Reader unpacks one stream.
type Reader struct {
	in         *bufio.Reader
	windowBits uint
	left       int64 // bytes still to unpack
	bits       uint64
	count      uint   // of the low bits of bits that are unread
	out        []byte // a window of earlier output, then the chunk being read
	next       int
}

// NewReader returns a Reader of the size bytes that r holds. The window has at most 12 bits.
func NewReader(r io.Reader, windowBits uint, size int64) *Reader {
	// The window starts as zeros, and encoders do copy from them.
	out := make([]byte, maxWindowBytes, maxWindowBytes+min(size, chunkBytes)+maxLength)
	return &Reader{in: bufio.NewReader(r), windowBits: windowBits, left: size, out: out, next: len(out)}
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.next == len(r.out) {
		if r.left == 0 {
			return 0, io.EOF
		}
		if err := r.unpackChunk(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.out[r.next:])
	r.next += n
	return n, nil
}

func (r *Reader) unpackChunk() error {
	const literalBits = 1 + 8
	out := r.out[:copy(r.out, r.out[len(r.out)-maxWindowBytes:])]
	end, copyBits := len(out)+int(min(r.left, chunkBytes)), 1+r.windowBits+lengthBits
	for len(out) < end {
		if r.count < copyBits {
			if err := r.refill(); err != nil {
				return err
			}
		}
		switch {
		case r.count >= literalBits && r.bits>>(r.count-1)&1 == 1:
			r.count -= literalBits
			out = append(out, byte(r.bits>>r.count))
		case r.count >= copyBits:
			r.count -= copyBits
			token := int(r.bits >> r.count & (1<<copyBits - 1))
			from, length := len(out)-1-token>>lengthBits, token%maxLength+1
			for i := range length {
				out = append(out, out[from+i])
			}
		default:
			return io.ErrUnexpectedEOF
		}
	}
	r.left -= int64(len(out) - maxWindowBytes)
	if r.left < 0 {
		return errors.New("heatshrink: more data than the stated size")
	}
	r.out, r.next = out, maxWindowBytes
	return nil
}

func (r *Reader) refill() error {
	ahead, err := r.in.Peek(5)
	for _, b := range ahead {
		r.bits, r.count = r.bits<<8|uint64(b), r.count+8
	}
	_, _ = r.in.Discard(len(ahead))
	if errors.Is(err, io.EOF) {
		return nil // the caller knows whether it has enough
	}
	return err
}

// Packer packs streams, and reuses its tables. The zero Packer is ready.
type Packer struct {
	// Positions count from 1, so that 0 is none.
	latest  [1 << 16]int32        // where each pair of bytes last began
	earlier [maxWindowBytes]int32 // for a position, where its pair began before
}

// Append appends data as one whole stream. The window has at most 12 bits.
func (p *Packer) Append(dst, data []byte, windowBits uint) []byte {
	clear(p.latest[:])
	bits, count := uint64(0), uint(0)
	for at := 0; at < len(data); {
		distance, length := p.longestMatch(data, at, 1<<windowBits)
		if length < 2 { // a copy takes the bits of nearly two bytes
			bits, count, length = bits<<9|1<<8|uint64(data[at]), count+9, 1
		} else {
			width := 1 + windowBits + lengthBits
			bits, count = bits<<width|uint64((distance-1)<<lengthBits|(length-1)), count+width
		}
		for ; count >= 8; count -= 8 {
			dst = append(dst, byte(bits>>(count-8)))
		}
		for end := at + length; at < end; at++ {
			if at+1 < len(data) {
				latest := &p.latest[pairAt(data, at)]
				p.earlier[at%maxWindowBytes], *latest = *latest, int32(at+1)
			}
		}
	}
	if count > 0 {
		dst = append(dst, byte(bits<<(8-count)))
	}
	return dst
}

func (p *Packer) longestMatch(data []byte, at, windowBytes int) (distance, length int) {
	const mostTries = 32
	ahead := data[at:min(at+maxLength, len(data))]
	if len(ahead) < 2 {
		return 0, 0
	}
	from := int(p.latest[pairAt(data, at)]) - 1
	for tries := 0; from >= 0 && at-from <= windowBytes && tries < mostTries && length < len(ahead); tries++ {
		if data[from+length] == ahead[length] {
			n := 2
			for n < len(ahead) && data[from+n] == ahead[n] {
				n++
			}
			if n > length {
				distance, length = at-from, n
			}
		}
		from = int(p.earlier[from%maxWindowBytes]) - 1
	}
	return distance, length
}

func pairAt(data []byte, at int) uint16 { return uint16(data[at])<<8 | uint16(data[at+1]) }
