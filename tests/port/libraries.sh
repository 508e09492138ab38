# shellcheck shell=bash
# Sourced after examples/support/install.sh. Debian builds libffi and cJSON for neither Windows nor
# musl, so this builds them from its source packages.

# fetch_sources FOLDER: unpacks both there. The system's own lists of packages are left alone.
fetch_sources() (
  need_packages dpkg-dev
  mkdir -p "$1"/{lists/partial,parts}
  cd "$1" || exit
  shopt -s nullglob
  local list
  for list in /etc/apt/sources.list{,.d/{debian,ubuntu}.sources}; do
    [[ -f $list ]] || continue
    sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"parts/${list##*/}"
  done
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/parts"
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
  "${apt[@]}" update
  "${apt[@]}" source libffi cjson
)

# need_libraries PREFIX TRIPLET C_COMPILER ARCHIVER: installs static builds of both there, once.
need_libraries() (
  local prefix=$1 triplet=$2 compiler=$3 archiver=$4
  [[ ! -f $prefix/lib/libcjson.a ]] || exit 0
  need_packages make
  fetch_sources "$prefix/sources"
  cd "$prefix"/sources/libffi-*/ || exit
  ./configure --quiet --host="$triplet" --prefix="$prefix" --disable-shared --disable-docs \
    --disable-multi-os-directory --disable-dependency-tracking --disable-exec-static-tramp \
    --disable-builddir CC="$compiler" AR="$archiver" CXX=no CFLAGS="-O1 -w"
  make --quiet install >/dev/null
  cd "$prefix"/sources/cjson-*/ || exit
  "$compiler" -O1 -DCJSON_HIDE_SYMBOLS -DENABLE_LOCALES -c cJSON.c -o cJSON.o
  install -D -t "$prefix/include/cjson" cJSON.h
  "$archiver" rcs "$prefix/lib/libcjson.a" cJSON.o
)

# need_catch PREFIX: copies Catch2 2.13 there. It is only headers, but lies among this system's own.
need_catch() {
  need_packages catch2
  install -p -D -t "$1/include/catch2" /usr/include/catch2/catch.hpp
  install -p -D -t "$1/lib/cmake/Catch2" /usr/lib/cmake/Catch2/Catch2ConfigVersion.cmake
  cat >"$1/lib/cmake/Catch2/Catch2Config.cmake" <<END
add_library(Catch2::Catch2 INTERFACE IMPORTED)
target_include_directories(Catch2::Catch2 INTERFACE "$1/include")
END
}
