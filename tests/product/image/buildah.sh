# shellcheck shell=bash
# Points buildah at a store of this project's own, in $work. Source it from the repository's top.

for tool in buildah debootstrap ip nsenter unshare; do
  command -v "$tool" >/dev/null || { echo "the image's tests need $tool" >&2; exit 1; }
done
[ "$(id -u)" -eq 0 ] || { echo "the image's tests need root" >&2; exit 1; }

work=$PWD/target/image
mkdir -p "$work"
cat >"$work/storage.conf" <<END
[storage]
driver = "overlay"
graphroot = "$work/store"
runroot = "$work/run"
END
export CONTAINERS_STORAGE_CONF=$work/storage.conf BUILDAH_ISOLATION=chroot
