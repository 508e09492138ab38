#include <locale.h>
#include <rondo/config_json.h>
#include <stdio.h>
#include <string.h>

static int failure(const char* message) {
  puts(message);
  return 1;
}

int main(void) {
  if (!setlocale(LC_ALL, "de_DE") || strcmp(localeconv()->decimal_point, ",") != 0) {
    return failure("the locale de_DE is missing");
  }
  const char* text = "{\"timeout_ms\": 1.234567e6, \"run_scalars\": [0.5,1]}";
  rondo_call_config* config;
  rondo_error error;
  char written[512];
  if (rondo_call_config_from_json(text, strlen(text), NULL, &config, &error) ||
      rondo_call_config_to_json(config, written, sizeof written, NULL, &error)) {
    return failure(error.message);
  }
  rondo_call_config_destroy(config);
  const int right = strstr(written, "\"timeout_ms\": 1234567,") != NULL &&
                    strstr(written, "[4602678819172646912, 1]") != NULL;
  return right ? 0 : failure(written);
}
