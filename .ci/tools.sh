# Installs and starts what the checks need. Sourced by the scripts beside it.

cache=${WINNOW_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/winnow-ci}
scratch=$(mktemp -d)
mkdir -p "$cache"

llama_build=9222
ollama_version=0.24.0
linter_version=2.12.2
llama_server=${WINNOW_LLAMA_SERVER:-$cache/llama-$llama_build/bin/llama-server}
ollama=${WINNOW_OLLAMA:-$cache/ollama-$ollama_version/bin/ollama}
linter=$cache/golangci-lint-$linter_version/bin/golangci-lint

die() {
	echo "$*" >&2
	exit 1
}

jobs_started=()

clean_up() {
	local group
	for group in "${jobs_started[@]}"; do
		[[ -e $scratch/${group#*:}.status ]] || kill -- "-${group%:*}" 2>/dev/null || true
	done
	rm -rf "$scratch"
}
trap clean_up EXIT

# background NAME COMMAND... runs a command in a process group of its own.
background() {
	local name=$1
	shift
	set -m
	(
		trap 'echo $? >"$scratch/$name.tmp" && mv "$scratch/$name.tmp" "$scratch/$name.status"' EXIT
		"$@"
	) </dev/null >"$scratch/$name.log" 2>&1 &
	set +m
	jobs_started+=("$!:$name")
}

# await NAME polls, because a subshell cannot wait for its parent's jobs.
await() {
	until [[ -e $scratch/$1.status ]]; do sleep 0.5; done
	[[ $(<"$scratch/$1.status") == 0 ]] || die "$1 failed: $(tail -n 40 "$scratch/$1.log")"
}

postgres_bin() {
	local found
	found=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1) && dirname "$found"
}

install_debian() {
	local missing=()
	command -v chromium >/dev/null || missing+=(chromium)
	postgres_bin >/dev/null || missing+=(postgresql)
	((${#missing[@]} > 0)) || return 0
	apt-get update
	DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

# install_conda PROGRAM SPEC, where PROGRAM is PREFIX/bin/NAME.
install_conda() {
	local prefix=${1%/bin/*}
	[[ -x $1 && -e $prefix/.complete ]] && return
	command -v micromamba >/dev/null || die "micromamba is needed to install $2"
	rm -rf "$prefix"
	flock "$cache/conda.lock" micromamba create -y -q -p "$prefix" -c conda-forge "$2"
	touch "$prefix/.complete"
}

install_llama() {
	[[ -n ${WINNOW_LLAMA_SERVER:-} ]] || install_conda "$llama_server" "llama.cpp=$llama_build=cpu*"
}

install_ollama() {
	[[ -n ${WINNOW_OLLAMA:-} ]] || install_conda "$ollama" "ollama=$ollama_version=cpu*"
}

install_linter() { install_conda "$linter" "golangci-lint=$linter_version"; }

# PostgreSQL refuses to run as root.
as_postgres() {
	if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

# start_postgres starts a throwaway server on loopback and exports its DSN.
start_postgres() {
	local password port
	postgres_home=$(as_postgres mktemp -d -p /tmp)
	password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
	as_postgres tee "$postgres_home/password" <<<"$password" >/dev/null
	as_postgres "$(postgres_bin)/initdb" -D "$postgres_home/data" -U winnow -E UTF8 --locale=C \
		--auth=scram-sha-256 --pwfile="$postgres_home/password" --no-sync >/dev/null
	for _ in 1 2 3 4 5; do
		port=$((20000 + RANDOM % 10000))
		if as_postgres "$(postgres_bin)/pg_ctl" start -s -w -D "$postgres_home/data" -l "$postgres_home/log" \
			-o "-h 127.0.0.1 -p $port -k $postgres_home -c fsync=off"; then
			export WINNOW_POSTGRES="postgres://winnow:$password@127.0.0.1:$port/postgres?sslmode=disable"
			return
		fi
	done
	die "PostgreSQL did not start: $(<"$postgres_home/log")"
}

stop_postgres() {
	as_postgres "$(postgres_bin)/pg_ctl" stop -s -m immediate -D "$postgres_home/data"
	rm -rf "$postgres_home"
}
