// Catch2 2.13 is a single header, whose runner is compiled here once. Version 3 ships it built.
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

int main(int argc, char** argv) {
  Catch::Session session;
  session.configData().warnings = Catch::WarnAbout::NoTests;  // Selecting none fails, as in 3.
  return session.run(argc, argv);
}
