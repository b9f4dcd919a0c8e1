# shellcheck shell=bash
# Sourced by the scripts in this folder. Like them, it keeps to bash 3.2, which macOS ships.

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

alive() {
  kill -0 "$1" 2>/dev/null
}

listening() {
  (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

require_free_ports() {
  local port
  for port in "$@"; do
    if listening "$port"; then
      die "port $port is in use. Stop what listens there ('lsof -i :$port' shows it) and try again."
    fi
  done
}

have_redis() {
  have redis-cli && have redis-server && redis-server --version | grep -Eq ' v=([7-9]|[1-9][0-9])\.'
}

have_compose_plugin() {
  docker compose version >/dev/null 2>&1
}

# within SECONDS COMMAND...: repeats the command until it succeeds, or fails when the time is up.
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

# Makes the command run however the script ends, undisturbed by a second Ctrl-C.
on_exit() {
  # shellcheck disable=SC2064 # The command is meant to be fixed now.
  trap "trap '' HUP INT TERM; $1" EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
}
