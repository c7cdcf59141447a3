#!/bin/sh
# Installs those of the named Debian packages that are missing, through sudo unless run as root.
set -eu

if ! command -v apt-get >/dev/null; then
	echo "No apt-get here, so this assumes that you have the equivalents of: $*" >&2
	exit 0
fi

missing=
for package; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
	sudo=sudo
	command -v sudo >/dev/null || { echo "As root, run: apt-get install$missing" >&2; exit 1; }
fi
echo "Installing$missing" >&2
# One unreachable source fails the update, but seldom the install.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086 # One word per package.
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=120 $missing >/dev/null
