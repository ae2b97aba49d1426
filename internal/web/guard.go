package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// The page loads nothing from elsewhere and runs no inline script, so a file
// name that slipped into markup would still be inert. No other site may frame its buttons.
const contentPolicy = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard decides who may use the page. A web site open in the owner's browser
// can reach loopback too, so the address alone is no protection.
type guard struct {
	token   string // empty for none
	exposed bool   // to other computers
	names   []string
}

func newGuard(token string, exposed bool, hosts []string) guard {
	g := guard{token: token, exposed: exposed, names: []string{"localhost"}}
	if own, err := os.Hostname(); err == nil && exposed {
		hosts = append([]string{own, own + ".local"}, hosts...)
	}
	for _, host := range hosts {
		g.names = append(g.names, hostName(host))
	}
	return g
}

func hostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

// hosts refuses a foreign Host header, which is how DNS rebinding shows.
func (g guard) hosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if name := hostName(r.Host); !g.knows(name) {
			refuse(w, http.StatusForbidden, fmt.Errorf("the Host %.100q is not this computer; if it is, add it to --http-hosts", name))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g guard) knows(name string) bool {
	// An address cannot be rebound, and behind NAT it need not be one of this computer's.
	if address, err := netip.ParseAddr(name); err == nil && (g.exposed || address.IsLoopback()) {
		return true
	}
	return slices.Contains(g.names, name)
}

// callers refuses other sites and, where there is a token, anyone without it.
func (g guard) callers(next http.Handler) http.Handler {
	var origins http.CrossOriginProtection
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Checked as a POST, since other sites have no business reading either.
		asPost := *r
		asPost.Method = http.MethodPost
		switch {
		case origins.Check(&asPost) != nil:
			refuse(w, http.StatusForbidden, errors.New("the request comes from another site"))
		case !g.admits(r.Header.Get("Authorization")):
			w.Header().Set("WWW-Authenticate", `Bearer realm="gproxy"`)
			refuse(w, http.StatusUnauthorized, errors.New("the token is missing or wrong, want Authorization: Bearer TOKEN"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g guard) admits(authorization string) bool {
	if g.token == "" {
		return true
	}
	scheme, offered, _ := strings.Cut(authorization, " ")
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(g.token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
