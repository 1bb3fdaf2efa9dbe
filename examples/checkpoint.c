// checkpoint FILE
// Draws six values one at a time, going on from the position in FILE if there
// is one, and saves the new position there.

#include <gammad/gammad.h>
#include <stdio.h>

static int Fail(void) {
  fprintf(stderr, "%s\n", gammad_error_message());
  return 1;
}

int main(int argc, char** argv) {
  gammad_client* client = NULL;
  gammad_generator* generator = NULL;
  char position[GAMMAD_POSITION_SIZE] = "";
  if (argc != 2) return 2;
  if (gammad_connect(NULL, 0, &client)) return Fail();

  FILE* file = fopen(argv[1], "r");
  if (file != NULL) {
    position[fread(position, 1, sizeof(position) - 1, file)] = '\0';
    fclose(file);
    if (gammad_generator_restore(client, position, &generator)) return Fail();
  } else if (gammad_generator_new(client, 42, 7, &generator)) {
    return Fail();
  }

  for (int i = 0; i < 6; ++i) {
    double x = 0;
    if (gammad_next_with_rate(generator, 0.5 * (1 + i % 3), 3, &x))
      return Fail();
    printf("%.17g\n", x);
  }

  if (gammad_generator_save(generator, position)) return Fail();
  gammad_generator_free(generator);
  gammad_disconnect(client);
  file = fopen(argv[1], "w");
  return file == NULL || fprintf(file, "%s\n", position) < 0 ||
         fclose(file) != 0;
}
