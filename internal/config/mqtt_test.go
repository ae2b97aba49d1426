package config

import (
	"strings"
	"testing"
)

func TestBrokerURLsAsPeopleTypeThem(t *testing.T) {
	for url, want := range map[string]Broker{
		"pi.local":              {Address: "pi.local:1883"},
		"pi.local:1884":         {Address: "pi.local:1884"},
		"TCP://pi.local/":       {Address: "pi.local:1883"},
		"mqtts://[::1]":         {Address: "[::1]:8883", TLS: true},
		"ssl://me:p@ss@pi:1883": {Address: "pi:1883", TLS: true, Username: "me", Password: "p@ss"},
	} {
		if got, err := (&MQTT{URL: url}).Broker(); got != want || err != nil {
			t.Errorf("%q gives %+v, %v, want %+v", url, got, err, want)
		}
	}
}

func TestUnusableBrokersAndAddressesAreNamed(t *testing.T) {
	for want, group := range map[string]interface{ Check() error }{
		`mqtt is "http://pi"`:       &MQTT{URL: "http://pi"},
		`mqtt is "pi:70000"`:        &MQTT{URL: "pi:70000"},
		`mqtt is "***@pi"`:          &MQTT{URL: "mqtt://me:a/b@pi"},
		`since a TLS file is set`:   &MQTT{URL: "pi", CAFile: "ca.pem"},
		`mqtt-discovery is "ha/#"`:  &MQTT{Discovery: "ha/#"},
		`http is "localhost"`:       &Web{Address: "localhost"},
		`http is "http://pi:8470/"`: &Web{Address: "http://pi:8470/"},
	} {
		if err := group.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %s", group, err, want)
		}
	}
}

func FuzzBrokerNeverShowsThePassword(f *testing.F) {
	for _, odd := range []string{"", "/", "#", "?", "%", "@", " ", ":", "1/", "://"} {
		f.Add(odd, odd)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		b, err := (&MQTT{URL: "mqtt://me:" + before + "s3cret" + after + "@pi"}).Broker()
		if strings.Contains(b.Address, "s3cret") || err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %q, %v", b.Address, err)
		}
	})
}
