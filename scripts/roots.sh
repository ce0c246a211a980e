# shellcheck shell=bash
# Throw-away Debian systems for scripts/check-install. Inside them /sys is read-only, so they use the
# host's hugepages and cannot change its reservation.

roots=${WIREMUL_ROOTS:-/var/tmp/wiremul-roots}
models=${HF_HOME:-$HOME/.cache/huggingface}
compiler_cache=${CCACHE_DIR:-$HOME/.cache/ccache}

# clean_root SUITE NAME: a minimal system with a user `tester`, who has sudo. With REUSE=1, one that exists is kept.
clean_root() {
  local base=$roots/$1 root=$roots/$2
  mkdir -p "$roots/cache/$1/partial" "$roots/cache/uv" "$compiler_cache"
  if [[ ! -f $base/etc/sudoers.d/tester ]]; then
    [[ -f $base/var/log/bootstrap.log ]] ||
      eatmydata debootstrap --variant=minbase --include=ca-certificates,eatmydata,git,sudo "$1" "$base"
    echo "$1" >"$base/etc/suite"
    echo force-unsafe-io >"$base/etc/dpkg/dpkg.cfg.d/unsafe-io"
    inside "$1" root "apt-get update -qq && apt-get install -qqy --no-install-recommends ccache &&
      useradd --create-home tester && git config --system safe.directory '*' &&
      echo 'tester ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/tester"
  fi
  [[ -z ${REUSE:-} || ! -d $root ]] || return 0
  rm -rf --one-file-system "$root"
  cp -a "$base" "$root"
}

# Runs in a mount namespace of its own.
mount_and_enter() {
  set -euo pipefail
  local root=$1 share
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  mount -t tmpfs -o mode=755 run "$root/run"
  mount --rbind /dev "$root/dev"
  for share in $2; do
    IFS=: read -r from to options <<<"$share"
    mount --mkdir --bind -o "$options" "$from" "$root$to"
  done
  exec chroot "$root" "${@:3}"
}

# inside NAME USER COMMAND
inside() {
  local root=$roots/$1 home=/root cache=CCACHE_NOREADONLY shares
  [[ $2 == root ]] || home=/home/$2 cache=CCACHE_READONLY
  cp /etc/resolv.conf /etc/hosts "$root/etc/"
  cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
  shares="/sys:/sys:ro $roots/cache:/srv/cache:rw $roots/cache/$(<"$root/etc/suite"):/var/cache/apt/archives:rw
    $compiler_cache:/srv/ccache:rw $models:/srv/models:ro"
  unshare --mount --pid --fork --kill-child bash -c "$(declare -f mount_and_enter); mount_and_enter \"\$@\"" enter \
    "$root" "$shares" setpriv --reuid "$2" --regid "$2" --init-groups env -i HOME="$home" LANG=C.UTF-8 \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin HF_HOME=/srv/models HF_HUB_OFFLINE=1 \
    CCACHE_DIR=/srv/ccache CCACHE_MAXSIZE=0 CCACHE_TEMPDIR=/tmp "$cache=1" \
    UV_CACHE_DIR="/srv/cache/uv" UV_LINK_MODE=symlink DEBIAN_FRONTEND=noninteractive \
    SSL_CERT_FILE=/etc/host-certificates.crt PIP_CERT=/etc/host-certificates.crt \
    bash -euo pipefail -c "$3; exit" </dev/null
}

# booted NAME COMMAND...: runs it under the root's own systemd, which has no network but loopback.
booted() (
  local root=$roots/$1 init=''
  # nspawn's own --private-network would hide /sys/module, without which DPDK does not start.
  unshare --net systemd-nspawn --quiet --boot --register=no --keep-unit --capability=CAP_NET_ADMIN \
    --directory "$root" --console=read-only --bind-ro "$models:/srv/models" >"$root.log" 2>&1 &
  container=$!
  trap 'kill "$container"; wait' EXIT
  for _ in {1..120}; do
    init=$(pgrep --parent "$container" --exact systemd) && [[ -S /proc/$init/root/run/systemd/private ]] && break
    sleep 0.5
  done
  nsenter --target "$init" --all --root --wd env -i PATH=/usr/sbin:/usr/bin "${@:2}"
)
