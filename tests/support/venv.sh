# shellcheck shell=bash
# Usage: venv DIRECTORY REQUIREMENTS
# Activates a Python environment, which is made anew only when its requirements have changed.
venv() {
  if ! cmp --silent "$2" "$1/requirements.txt"; then
    python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile --requirement "$2"
    cp "$2" "$1/requirements.txt"
  fi
  export VIRTUAL_ENV="$1" PATH="$1/bin:$PATH"
}
