# shellcheck shell=bash
# Finds or installs the programs that the demo, the tests and CI need. It is sourced, and leaves them on PATH.
#
# System packages come from apt, dnf or Homebrew, as root or through sudo. The rest comes from conda-forge,
# into a cache folder that can be deleted at any time.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/firstapply-tools

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo "$@"; fi
}

# install_packages APT DNF BREW: each is a list of that manager's packages.
install_packages() {
  local packages
  if has apt-get; then
    read -ra packages <<<"$1"
    # One broken source fails the update, and the package may well be in another.
    [ -n "${apt_is_updated:-}" ] || as_root apt-get update -qq || true
    apt_is_updated=1
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
  elif has dnf; then
    read -ra packages <<<"$2"
    as_root dnf install -y -q "${packages[@]}"
  elif has brew; then
    read -ra packages <<<"$3"
    brew install "${packages[@]}"
  else
    return 1
  fi >&2
}

# ensure WHAT CHECK APT DNF BREW: installs the packages unless the function CHECK succeeds.
ensure() {
  "$2" && return
  say "Installing $1"
  install_packages "$3" "$4" "$5" || true
  "$2" || fail "could not install $1. Install it, put it on PATH, and run this again (apt: $3; dnf: $4; Homebrew: $5)."
}

# at_least WANTED TEXT: whether the first version number in TEXT is WANTED or later.
at_least() {
  local found
  found=$(grep -oE '[0-9]+\.[0-9]+' <<<"$2" | head -n 1)
  [ -n "$found" ] && [ "$(printf '%s\n' "$1" "$found" | sort -t . -k 1,1n -k 2,2n | head -n 1)" = "$1" ]
}

find_compiler() { has cc; }
find_git() { has git && at_least 2.31 "$(git --version)"; }
find_node() { has npm && has node && at_least 20.0 "$(node --version)"; }
find_conda() { conda=$(command -v micromamba || command -v mamba || command -v conda); }

# Most systems keep the server's programs off PATH.
find_postgres() {
  has initdb && return
  local folder
  for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin; do
    if [ -x "$folder/initdb" ]; then PATH=$folder:$PATH; fi
  done
  has initdb
}

find_chromium() {
  local browser
  for browser in "${CHROMIUM:-}" chromium chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
    if has "$browser"; then
      CHROMIUM=$(command -v "$browser")
      export CHROMIUM
      return
    fi
  done
  return 1
}

# conda_create PREFIX SPEC...: makes that folder anew, with those packages.
conda_create() {
  local prefix=$1
  shift
  find_conda || install_packages micromamba micromamba micromamba || true
  find_conda || fail "$* is missing. Put it on PATH, or install micromamba, with which this script can fetch it."
  say "Installing $* into $prefix"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
    fail "could not install $* from conda-forge. Install it, put it on PATH, and run this again."
}

# from_conda_forge PROGRAM SPEC: puts that package's programs first on PATH.
from_conda_forge() {
  local prefix=$cache/$1
  [ -x "$prefix/bin/$1" ] || conda_create "$prefix" "$2"
  PATH=$prefix/bin:$PATH
}

ensure_server_tools() {
  has cargo || fail "cargo is not on PATH. Install Rust from https://rustup.rs."
  ensure "a C compiler" find_compiler build-essential gcc gcc
  ensure "git 2.31 or later" find_git git git git
  ensure Postgres find_postgres postgresql postgresql-server postgresql@17
}

# The tests compare the analyser with Terraform, whose `&&` and `||` changed in 1.12.
ensure_terraform() {
  export CHECKPOINT_DISABLE=1
  TERRAFORM=${TERRAFORM:-terraform}
  if ! has "$TERRAFORM" || ! at_least 1.12 "$("$TERRAFORM" version 2>/dev/null | grep '^Terraform v')"; then
    from_conda_forge terraform 'terraform>=1.12'
    TERRAFORM=terraform
  fi
  TERRAFORM=$(command -v "$TERRAFORM")
  export TERRAFORM
}

# The tests compare Terragrunt's units with the real ones. conda-forge's build tells no version.
ensure_terragrunt() {
  if [ -z "${TERRAGRUNT:-}" ]; then
    # Its package may bring a Terraform of its own, which must stay off PATH.
    TERRAGRUNT=$(from_conda_forge terragrunt 'terragrunt>=1.0' && command -v terragrunt) || exit
  fi
  export TERRAGRUNT
}

# The tests of `plan` give Terraform this folder in place of a registry. The versions are those of the catalog.
ensure_providers() {
  if [ -z "${TERRAFORM_PROVIDERS:-}" ]; then
    local specs=(terraform-provider-{aws=6.46,local=2.9,null=3.3,random=3.9,time=0.14,tls=4.3})
    local prefix=$cache/providers
    if [ "$(cat "$prefix/specs" 2>/dev/null)" != "${specs[*]}" ]; then
      conda_create "$prefix" "${specs[@]}"
      echo "${specs[*]}" >"$prefix/specs"
    fi
    TERRAFORM_PROVIDERS=$prefix/plugins
  fi
  export TERRAFORM_PROVIDERS
}

# moto stands in for AWS. Its version is fixed, because each reads other arguments back faithfully.
ensure_moto() {
  if [ -z "${MOTO_SERVER:-}" ]; then
    # Its package brings a Python, which must stay off PATH.
    MOTO_SERVER=$(from_conda_forge moto_server moto=5.1.22 && command -v moto_server) || exit
  fi
  export MOTO_SERVER
}

# A test runs the manual's set-up for Neovim, which needs 0.11.
ensure_neovim() {
  NEOVIM=${NEOVIM:-nvim}
  if has "$NEOVIM" && at_least 0.11 "$("$NEOVIM" --version)"; then
    NEOVIM=$(command -v "$NEOVIM")
  else
    # Its package brings other programs, which must stay off PATH.
    NEOVIM=$(from_conda_forge nvim 'nvim>=0.11' && command -v nvim) || exit
  fi
  export NEOVIM
}

ensure_browser() {
  ensure Chromium find_chromium chromium chromium google-chrome
  find_node || from_conda_forge node 'nodejs>=20'
  local folder=$project/tests/browser
  if [ ! "$folder/node_modules/.package-lock.json" -nt "$folder/package-lock.json" ]; then
    say "Installing the browser test's npm packages"
    (cd "$folder" && npm ci --no-audit --no-fund >&2) || fail "npm could not install them."
  fi
}
