package raster

// BlockOf returns those of 8 by 8 cells, one row to a byte, that lie in a box which overlaps them. Its ends are included.
func BlockOf(lowI, lowJ, highI, highJ int) uint64 {
	rows := ^uint64(0) << (max(lowJ, 0) * 8 & 63) & (^uint64(0) >> (max(7-highJ, 0) * 8 & 63))
	return rows & (uint64(0xff<<(max(lowI, 0)&7)&(0xff>>(max(7-highI, 0)&7))) * 0x0101010101010101)
}
