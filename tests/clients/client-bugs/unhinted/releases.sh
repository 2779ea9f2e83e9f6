# shellcheck shell=bash
# shellcheck disable=SC2034 # The caller reads `command`.
# Usage: prepare PROGRAM LIBRARY VERSION
# Gets that release, and sets the array `command` to what runs the program with it. The working
# directory must be this file's.
prepare() {
  local home=$PWD/target/${1%.*}-$3
  mkdir -p "$home"
  case $1 in
  *.py)
    [ -d "$home/$2" ] || pip install --quiet --disable-pip-version-check --target "$home" "$2==$3"
    command=(env "PYTHONPATH=$home" python3 -S "$1")
    ;;
  *.java)
    [ -f "$home/jars" ] ||
      mvn --batch-mode --quiet --file ../java/pom.xml dependency:build-classpath \
        "-Dmdep.outputFile=$home/jars" "-Dclient.group=${2%:*}" "-Dclient.artifact=${2#*:}" \
        "-Dclient.version=$3"
    javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-path,-classfile -Werror -proc:none \
      -cp "$(cat "$home/jars")" -sourcepath . -d "$home" "$1"
    echo "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp \"$home:$(cat "$home/jars")\"" >"$home/options"
    command=(java "@$home/options" "${1%.java}")
    ;;
  esac
}
