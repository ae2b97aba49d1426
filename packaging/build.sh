#!/usr/bin/env bash
# Builds static binaries and .deb packages into dist/. It needs only Go and git.
#
#   packaging/build.sh                 every target
#   packaging/build.sh linux-armhf     some of them
#   VERSION=1.2.0 packaging/build.sh   with a version other than git's
set -euo pipefail
cd "$(dirname "$0")/.."

readonly all=(linux-arm64 linux-armhf linux-amd64 darwin-arm64 darwin-amd64 windows-amd64)

# The last tag and the commits since, in a form that dpkg sorts in order.
git_version() {
	local tag since
	tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null) || tag=
	since=$(git rev-list --count "${tag:+$tag..}HEAD") || return
	tag=${tag:-v0.0.0}
	printf %s "${tag#v}" | tr - '~'
	((since == 0)) || printf +%s.g%s "$since" "$(git rev-parse --short HEAD)"
	git diff --quiet HEAD || printf +dirty
}

build() {
	local -r os=${1%-*} arch=${1#*-}
	local binary=dist/gproxy_${VERSION}_${os}_${arch}
	[[ $os != windows ]] || binary+=.exe
	# Raspberry Pi OS calls itself armhf but also runs on the ARMv6 of a Pi Zero.
	CGO_ENABLED=0 GOOS=$os GOARCH=${arch/armhf/arm} GOARM=6 \
		go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$binary" ./cmd/gproxy
	if [[ $os == linux ]]; then
		BINARY=$binary DEB_ARCH=$arch "$(go -C tools tool -n nfpm)" package \
			--config packaging/nfpm.yaml --target "dist/gproxy_${VERSION}_$arch.deb" >/dev/null
	fi
}

refuse() {
	echo "build.sh: $1" >&2
	exit 2
}

(($#)) || set -- "${all[@]}"
for target; do
	[[ " ${all[*]} " == *" $target "* ]] || refuse "a target is '$target', want one of: ${all[*]}"
done
VERSION=${VERSION:-$(git_version)} || refuse "this is no git checkout, so set VERSION"
[[ $VERSION =~ ^[0-9][0-9A-Za-z.+~]*$ ]] || refuse "VERSION is '$VERSION', want one like 1.2.0"
# The same commit gives the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export VERSION SOURCE_DATE_EPOCH

mkdir -p dist
for target; do
	echo "building $target" >&2
	build "$target"
done
cd dist
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" "gproxy_${VERSION}_"* | tee SHA256SUMS
