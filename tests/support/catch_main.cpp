// Catch2 2.13 is a single header, whose runner is compiled here once. Version 3 ships it built.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
