//go:build !linux

package main

func yieldToKlipper() {}
