#!/usr/bin/env bash
# check-symbols.sh GLIBC FOLDER
# Fails unless the binaries in FOLDER need nothing from outside it but that version
# of glibc and a libgcc_s of its time, and leave the GPU loaders to the site.
set -euo pipefail
if [[ $# != 2 || ! $1 =~ ^2\.[0-9]+$ || ! -d $2 ]]; then
  echo "Usage: $0 GLIBC FOLDER, with a version such as 2.28" >&2
  exit 2
fi
declare -A limit=([GLIBC]=$1 [GCC]=7.0.0) carried=()
folder=$2 newest='' faults=0 binaries=()

fault() {
  echo "${binary#"$folder"/} $*" >&2
  faults=$((faults + 1))
}

later() { printf '%s\n' "$1" "$2" | sort -V | tail -n 1; }

# Lines of "library NAME", "path FOLDER" and "version LIBRARY VERSION".
needs() {
  LC_ALL=C "${OBJDUMP:-objdump}" -p "$1" | awk '
    $1 == "NEEDED" { print "library", $2 }
    $1 ~ /^R(UN)?PATH$/ { for (n = split($2, folders, ":"); n; n--) print "path", folders[n] }
    $1 == "required" { from = substr($3, 1, length($3) - 1) }
    from && $1 ~ /^0x/ { print "version", from, $4 }'
}

while IFS= read -rd '' path; do
  [[ $(head -c 4 "$path" | tr -d '\0') == $'\x7fELF' ]] || continue
  binaries+=("$path")
  carried[${path##*/}]=1
done < <(find "$folder" -type f -print0)

for binary in "${binaries[@]}"; do
  [[ ! ${binary##*/} =~ ^lib(ze_loader|cuda|amdhip64)[-.] ]] || fault "must be the site's own"
  lines=$(needs "$binary")
  while read -r kind name version; do
    [[ $kind && ! ${carried[$name]-} ]] || continue
    case $kind in
      library)
        [[ $name =~ ^(ld-linux.*|lib(c|dl|gcc_s|m|pthread|resolv|rt))\.so ]] || fault "needs $name, which is not there"
        ;;
      path) [[ $name == "\$ORIGIN"* ]] || fault "looks for libraries in $name" ;;
      version)
        family=${version%%_*} number=${version#*_}
        most=${limit[$family]-}
        [[ $most && $(later "$number" "$most") == "$most" ]] || fault "needs $version of $name"
        [[ $family != GLIBC ]] || newest=$(later "$number" "$newest")
        ;;
    esac
  done <<<"$lines"
done

if [[ ! $newest ]]; then
  echo "$folder holds no binary that uses glibc." >&2
  exit 1
elif ((faults)); then
  echo "$folder would not run on every machine with glibc $1." >&2
  exit 1
fi
echo "The ${#binaries[@]} binaries of $folder need glibc $newest."
