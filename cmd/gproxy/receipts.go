package main

type receiptsCmd struct{}
