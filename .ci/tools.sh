# Installs the programs that the tests call, without root, and puts them on PATH. `.ci/run` sources this file.

conda_packages=(
  kubernetes-server=1.34.3
  kubernetes-client=1.34.3
  kubernetes-node=1.34.3
  kubernetes-helm=4
  etcd
  moto=5.1.22 flask flask-cors # an AWS that others wrote, and its server
  lua=5.1 # the version that Argo CD embeds
)

# These are unpacked, not installed: no service starts, and their dependencies are not fetched.
debian_packages=(
  'promtool|prometheus' # the first that the release has
)

tools=${XDG_CACHE_HOME:-$HOME/.cache}/nodefleet/ci-$(cksum <"${BASH_SOURCE[0]}" | cut -d' ' -f1)

unpack_debian_packages() (
  mkdir -p "$tools/apt/lists/partial" && cd "$tools/apt" || exit
  apt=(-qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User="$(id -un)")
  apt-get "${apt[@]}" update || exit
  for names in "${debian_packages[@]}"; do
    apt-get "${apt[@]}" download "${names%|*}" 2>/dev/null || apt-get "${apt[@]}" download "${names#*|}" || exit
  done
  for file in ./*.deb; do dpkg-deb -x "$file" "$tools/debian" || exit; done
  rm -rf "$tools/apt"
)

install_tools() {
  if [ ! -e "$tools/complete" ]; then
    command -v micromamba >/dev/null || { echo 'micromamba is needed to install the test programs' >&2 && return 1; }
    rm -rf "$tools"
    micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge "${conda_packages[@]}" || return
    unpack_debian_packages || return
    touch "$tools/complete"
  fi
  export NODEFLEET_BIN_DIR=$tools/conda/bin
  export PATH=$tools/conda/bin:$tools/debian/usr/bin:$PATH
}
