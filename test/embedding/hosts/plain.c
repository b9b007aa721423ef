/* Links Winnow and does the job once. */
#include "job.h"

int main(void) {
  const winnow_api* api = winnow_get_api(WINNOW_API_VERSION);
  load_job();
  winnow_session* session = open_job(api, NULL);
  run_job(api, session, NULL);
  api->session_destroy(session);
  return 0;
}
