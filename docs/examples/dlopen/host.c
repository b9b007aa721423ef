/* A host that loads Winnow at run time. Usage: host [PATH/libwinnow.so.1] */
#include <dlfcn.h>
#include <stdio.h>
#include <winnow/winnow.h>

static int print_best(const winnow_api* api) {
  const float scores[] = {0.1f, 2.5f, -1.0f, 7.0f, 3.0f};
  const winnow_tensor input = {scores, WINNOW_FLOAT32, 1, (int64_t[]){5}, NULL};
  const winnow_attribute k = winnow_int("k", 2);
  winnow_output outputs[2] = {{0}};
  winnow_session* session = NULL;
  winnow_error error;
  const int failed = api->session_create_for_op(NULL, "TopK", &k, 1, NULL, &session, &error) ||
                     api->session_run(session, &input, 1, outputs, 2, NULL, &error);
  if (failed) {
    fprintf(stderr, "%s\n", error.message);
  } else {
    const int64_t* best = outputs[1].tensor.data;
    printf("best: %d, then %d\n", (int)best[0], (int)best[1]);
  }
  api->session_destroy(session);
  return failed;
}

int main(int argc, char** argv) {
  void* library = dlopen(argc > 1 ? argv[1] : "libwinnow.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;

  const winnow_api* (*get_api)(uint32_t);
  *(void**)&get_api = dlsym(library, "winnow_get_api");
  const winnow_api* api = get_api ? get_api(WINNOW_API_VERSION) : NULL;
  if (!api) return fprintf(stderr, "this is not Winnow, or too old a version\n"), 1;

  const int failed = print_best(api);
  dlclose(library);
  return failed;
}
