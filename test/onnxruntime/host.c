/* Runs model.onnx with the manual's function and without the host's own kernels. */
#include <stdio.h>

#include "use_winnow.c"

static const OrtApi* api;

static void check(OrtStatus* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s\n", api->GetErrorMessage(status));
  exit(1);
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  api = OrtGetApiBase()->GetApi(24);
  OrtEnv* env;
  OrtSessionOptions* options;
  OrtSession* session;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "host", &env));
  check(api->CreateSessionOptions(&options));
  check(api->AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback", "1"));
  check(api->RegisterExecutionProviderLibrary(env, "Winnow", arguments[1]));
  check(use_winnow(api, env, options));
  check(api->CreateSession(env, "model.onnx", options, &session));

  float scores[] = {1, 3, 7, 2};
  const int64_t length = 4;
  const char* names[] = {"x", "y"};
  OrtMemoryInfo* memory;
  OrtValue* input;
  OrtValue* output = NULL;
  const void* best;
  check(api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
  check(api->CreateTensorWithDataAsOrtValue(memory, scores, sizeof scores, &length, 1,
                                            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
  check(api->Run(session, NULL, names, (const OrtValue* const*)&input, 1, names + 1, 1, &output));
  check(api->GetTensorData(output, &best));
  printf("%d\n", (int)*(const int64_t*)best);

  api->ReleaseValue(output);
  api->ReleaseValue(input);
  api->ReleaseMemoryInfo(memory);
  api->ReleaseSession(session);
  api->ReleaseSessionOptions(options);
  api->ReleaseEnv(env);
  return 0;
}
